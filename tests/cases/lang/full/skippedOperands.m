skippedOperands ; & and ! skip a right side without side effects, but still move the naked indicator through it
 set no=0,yes=1,^g(1)=1
 for i=1:1 set code=$piece($text(cases+i),";;",2) quit:code=""  write code," => " do try write !
 quit
try new $etrap set $etrap="write $piece($zstatus,"","",3) set $ecode=""""" xecute code quit
say() write "said " quit 1
cases ;
 ;;write no&none,yes!none,no'&none,yes'!none
 ;;write no&(1/no),no&^none,no&none(1)
 ;;write no&$data(^g(2))," ",$reference
 ;;write no&$get(^g(none))
 ;;write no&$$say
 ;;write no&none&$$say
 ;;write no&$select(none:1)
 ;;set name="none" write no&@name
 ;;write no&none!$data(^g)
 ;;if $data(none)&(none=0) write "never"
 ;;if 1 if no!$test&yes write $test
 ;;if 1 if '(no&none)&(yes!none) write $test
 ;;if 1 xecute "if yes&no!no" write $test
 ;;set ^g(2)=-1,^h(1,2)=2 write $order(^h(1,""),^g(2))," ",$reference
