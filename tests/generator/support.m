support ; What generated programs call.
 quit
run(name) ; Runs a program from a known state. Whatever error it leaves ends here.
 new $etrap,$estack
 set $etrap="do report^support quit:$quit 7 quit",$zprompt=25,$zstatus=""
 kill ^a,^b
 set ^a=1,^a(1)=2,^a(1,2)="x",^a(2,1)=3,^a("k")="4,5",^b(1)=5,^b(1,1)=6,^b(2)="b"
 set a(1)=1,a(1,2)="y",a(2)=2.5,a("k",1)="z",b(1)="1,2",b(2)=0,b(3)=-1
 if 1 do @("^"_name)
 quit
more() ; True for a while. The count is kept where NEW, KILL and rollbacks cannot reach it.
 set $zprompt=$zprompt-1
 quit $zprompt>0
same(value) quit value
change(variable) set variable=1_$extract($get(variable),1,20) quit variable
flip() if '$test
 quit $test
move() quit $data(^b(1,1))
define set:$data(a)#2=0 a=4 set:$data(b)#2=0 b="b,c" set:$data(c)#2=0 c=-.5 set:$data(d)#2=0 d=0
 quit
silent() quit
show write " <",$ecode,$piece($zstatus,",",3),">"
 ; If a call ended its line, GT.M places a failure of the caller's trap on the next line.
 write:$zstatus'["ERRW" $piece($zstatus,",",2)
 ; How far a failed command has moved the naked indicator is not defined.
 do define set z=$data(^b(1))
 quit
report do show
 trollback:$tlevel
 set $ecode=""
 quit
recover do report
 quit:$quit 8 quit
retry ; For $ZTRAP, which runs the line again.
 do report
 set (a,b,c,d)=2
 if '$$more() set $etrap="goto recover^support"
 quit
