pipeCommands ; talking to a command, its standard error, and how it ends
 set p="p",sh="/bin/sh"
 open p:(shell=sh:command="cat; exit 3")::"pipe" use p set pid=$key
 write "abc",! read v do note("echoed") read v:0 do note("nothing")
 write "de" read v#2 do note("partial") read *v:.05 do note("noByte")
 write "x" write /eof read v do note("last") read v:5 do note("end")
 close p do show^deviceState write "status ",$zclose," ",pid>0,!
 open p:(shell=sh:command="echo out; echo err >&2":stderr="e":readonly)::"PIPE"
 use "e" read e use p read o close p write o," ",e," ",$zclose,! do try^deviceState("use ""e""")
 open p:(shell=sh:command="echo out; echo err >&2":readonly)::"pipe" use p read o,e close p write o," ",e,!
 open p:(shell=sh:command="cat >f":writeonly)::"pipe" use p write "open line" close p do bytes^deviceState("f")
 open p:(shell=sh:command="kill -9 $$")::"pipe" close p write "killed ",$zclose,!
 write "a" zsystem "echo b; exit 3" write $zsystem," ",$x,! zsystem "kill -9 $$" write $zsystem,!
 open "f":newversion use "f" write "seen",! use $principal zsystem "cat f" close "f"
 open "q":fifo use "q" write "through",! read v:5 do note("fifo") read v:0 do note("drained") close "q":delete
 do show^deviceState write $zsearch("q")="",!
 quit
note(tag) do note^deviceState(tag) quit
