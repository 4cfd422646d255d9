principalState ; READ from redirected input leaves $X alone, and the output's open line is ended at exit
 do note("start") write "prompt"
 read v do note("line")
 read v#1 do note("counted")
 read *v do note("byte")
 read *v do note("lineFeed")
 read v do note("unterminated")
 read v:5 do note("end")
 write ! do show^deviceState
 use 0 write $io,$zio use "" write $io open $principal::2 write $test close 0 write $io,!
 set $x=-4,$y=-2 write $x,$y,!
 set $y=64 write !!!,$y,!
 use $principal:(noecho:escape:ctrap=$char(3):nocenable:terminator=$char(9):x=5:clearscreen) write "harmless",!
 write "open line"
 quit
note(tag) do note^deviceState(tag) quit
