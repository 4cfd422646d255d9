xecuteLiterals ; a literal argument is part of its line, unless it needs a level of its own or has indirection
 set yes=1,name="yes"
 xecute "write $stack","write $stack":yes,"write "_"$stack" write !
 xecute "write $stack quit","new a write $stack","write $stack goto:0 fail","for i=1:1:1 write $stack","write $stack,@name" write !
 xecute "write $stack xecute ""write $stack""","if 0 write ""never""" write $test,!
 do fail("literal"),fail("variable")
 set ^v(2,1)=1 write $order(^v(2,""),$$forward),$order(v(""),$$forward),!
 quit
fail(kind) new $etrap set $etrap="write kind,"" "",$stack,! set $ecode=""""",code="write 1/(yes-1)"
 if kind="literal" xecute "write 1/(yes-1)"
 else  xecute code
 write "went on",!
 quit
forward() set v(7)=1 quit 1
