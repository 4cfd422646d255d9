 ; Times one row of table.txt. $ZCMDLINE is how long to go on, in milliseconds.
 ; Prints the nanoseconds in a pass, less those in an empty one, and then r as the first pass left it.
 kill ^g,^h
 do operands
 ;SET-UP
 set %time=$$loop(1),%result=$get(r)
 ; Batches are short and many, so that some escape being interrupted.
 for %power=0:1 set %passes=2**%power,%time=$$min($$loop(%passes),$$loop(%passes)) quit:%time>500
 set %empty=$$empty(%passes),%end=$zcmdline*1000+$zut
 for %batch=1:1 set %time=$$min(%time,$$loop(%passes)),%empty=$$min(%empty,$$empty(%passes)) if %batch>2,$zut>%end quit
 use $principal write $justify(%time-%empty*1000/%passes,0,3)," ",%result,!
 quit
 ;
loop(%left) new %start set %start=$zut
again ;
 ;OPERATION
 set %left=%left-1 goto:%left again
 quit $zut-%start
 ;
empty(%left) new %start set %start=$zut
idle set %left=%left-1 goto:%left idle
 quit $zut-%start
 ;
min(%a,%b) quit $select(%a<%b:%a,1:%b)
 ;
 ; What the rows' set-ups use.
operands ; in variables, so that no compiler can work out the answer beforehand
 set zero=0,one=1,two=2,five=5,m=1234,n=56,big=123456789012345,large=987654321,price=1234.56,rate=.0725,third=1/3
 set U="^",word="Smith",other="Smyth",digits="12"_(m+1),record="SMITH,JOHN^M^2450101^^12 MAIN ST^RIVERTON^555-0100^42"
 set upper="ABCDEFGHIJKLMNOPQRSTUVWXYZ",lower="abcdefghijklmnopqrstuvwxyz"
 set long="" for k=1:1:1000 set long=long_"field"_(1000+k)_U
 set twin=$extract(long,1,9999)_U,k=0,key=""
 quit
fill(root,count) ; root(0) and on
 new i for i=0:1:count-1 set @root@(i)="value "_i
 quit
names(root,count) ; root("name0") and on
 new i for i=0:1:count-1 set @root@("name"_i)=i
 quit
file(text,count) ; a file of lines, open for reading
 new i do output for i=1:1:count write text,!
 close file open file:readonly use file
 quit
output set file="operation.tmp" open file:(newversion:stream:nowrap) use file
 quit
 ;
 ; What the rows' operations call.
nothing quit
take(a,b,c) quit
same(a) quit a
new1 new m quit
new5 new m,n,U,word,other quit
newbut new (m,n) quit
newall new  quit
newtrap new $etrap,$estack quit
killbut new (m,n) set a=1,b=2 kill (m,n) quit
killall new  set a=1,b=2 kill  quit
block do
 . quit
 quit
jump goto nothing
away goto nothing^callee
unwind zgoto $zlevel-1
fail new $etrap set $etrap="set $ecode=""""" set x=one/zero quit
raise new $etrap set $etrap="set $ecode=""""" set $ecode=",U1," quit
message new $etrap set $etrap="set $ecode=""""" zmessage 150373210 quit
spawn job signal^callee(file) for  quit:$zsearch(file)'=""
 open file close file:delete quit
data ;;a line for $TEXT to read
