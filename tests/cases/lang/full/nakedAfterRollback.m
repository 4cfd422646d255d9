nakedAfterRollback ; a rollback of any kind leaves no naked indicator, and ZWRITE does not move it
 set ^a(1)=1 tstart  set ^b(1)=1 trollback  write "[",$reference,"]",!
 tstart  tstart  set ^b(1)=1 trollback -1 write "[",$reference,"]",! tcommit
 do left write "[",$reference,"]",!
 set ^b(2)=2 zwrite ^a write $reference,!
 quit
left tstart  set ^b(1)=1 zgoto $zlevel-1
