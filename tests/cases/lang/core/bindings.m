bindings ; NEW and references while the stack of hidden variables grows, and loops that outlive what they call.
 new a,b,i,j,n,x,y
 set a=0,a("kept")=$justify("kept",30) do deep(.a,.a,400) write a," ",a("kept")," ",a(1)," ",a(400),!
 ; The limits of these loops are set aside around each call, block and indirection.
 set n=3,x="y" for i=1:1:n for j=i:1:n+1 new @x set y=i_j write y,$$twice(j)_$$twice(i)," " do
 . for a=1:1:n-1 write a
 write !,y,!
 set a=1,b=2 do swap(a,b),rotate(.a,.b,a) write a,b,!
 kill a do exclusive(.a) write $data(a),$get(a),$data(b),!
 set a=$justify("long",20) do gaps(,a,,.b),gaps(a) write a,b,!
 set x="a" do gaps(1,.@x) write a,!
 set a=0 for i=1:1:n do again(.a) write a
 write !
 for i=1,5:1:n+4,"x",n:-1:2,9:1:8,0 write i,$$twice(i)," "
 write !
 quit
deep(p,q,n) new own,other set own=n,p=p+1,q(n)=$justify(n,20)
 do:n>1 deep(.q,.p,n-1),touch(.own) write:n>1&(own'=(n+1)) "lost ",n,!
 quit
touch(v) new own set own="inner",v=v+1 quit
twice(v) new i,n set n=0 for i=1:1:v+v set n=n+1
 quit n
swap(b,a) write a,b quit
rotate(b,a,n) set n=a,a=b,b=n quit
exclusive(p) new (p) set p="set",b="gone" do  quit
 . new (b) set p="hidden"
 quit
gaps(p,q,r,s) write $data(p),$data(q),$data(r),$data(s) set q="changed",s="!" quit
again(p) set p=$get(p)+1 quit
