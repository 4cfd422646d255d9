batch ; Runs the programs p<first> to p<last>, and prints what each wrote, what it left and its trace's counts.
 use $principal:width=1048576
 for number=$piece($zcmdline," "):1:$piece($zcmdline," ",2) do one("p"_number)
 write "=====",!
 quit
one(name) write "=====",!
 new (name)
 kill ^T
 view "TRACE":1:"^T"
 do run^support(name)
 view "TRACE":0
 if $tlevel write "open transaction",! trollback
 write !,"$ecode=",$ecode,! set $ecode=""
 lock
 kill name
 zwrite
 zwrite:$data(^a) ^a
 zwrite:$data(^b) ^b
 set node="^T(""*S"")"
 for  set node=$query(@node) quit:node=""  write node,"=",+@node,!
 quit
