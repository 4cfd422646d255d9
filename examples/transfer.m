transfer ; Four JOBs move money between accounts in transactions; the total never changes.
 new id,teller,total
 kill ^ACCOUNT,^TELLERS
 for id=1:1:10 set ^ACCOUNT(id)=100
 for teller=1:1:4 job teller(500):(output="/dev/null":error="/dev/null")
 for  quit:$get(^TELLERS)=4  hang .01
 set total=0 for id=1:1:10 set total=total+^ACCOUNT(id)
 write "after 2,000 transfers the accounts hold ",$fnumber(total,",",2),!
 quit
 ;
teller(count) new i
 for i=1:1:count do move($random(10)+1,$random(10)+1,$random(5000)/100)
 if $increment(^TELLERS)
 quit
 ;
move(from,to,amount) ; refused if it would overdraw
 tstart ()
 set ^ACCOUNT(from)=^ACCOUNT(from)-amount,^ACCOUNT(to)=^ACCOUNT(to)+amount
 if ^ACCOUNT(from)<0 trollback  quit
 tcommit
 quit
