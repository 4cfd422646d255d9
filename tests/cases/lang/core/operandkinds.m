operandkinds ; Each pair of operations, with every kind of value, run twice: the same line meets quick and rare cases.
 new values,ops,i,j,k,x,y,sum,form,long,r,$etrap
 set long=$justify(7,40)
 set values="0;1;-3;7;2147483647;2147483648;4294967296;999999999999999999;-999999999999999999;.5;-2.25"
 for i=1:1:$length(values,";") set values(i)=+$piece(values,";",i)
 for x="12","1.50","3 eggs","","a",long set i=i+1,values(i)=x
 set values=i,ops="+ - * \ #"
 for form="r=x@y@3","r=5@(x@y)","r=x@1@4294967295","r=$length(x)@y","r=$ascii(x,2)@7","r=values(k)@y+0","r=$get(x)@2","r=$select(x@y<7:1,x@2>y:2,x@y=0:3,x@3:4,1:5)" do
 . for i=1:1:5 do table($translate(form,"@",$piece(ops," ",i)))
 for form="r=x=""a""","r=x=""""","r=x=""12""","r=x=7","r=$extract(x,2)=""2""","r=$extract(x)'=""a""","r=x_y","r=x,r=r_""!""","r=x!(y=1)","r='x&'y" do
 . do table(form) do:form'["," table("r=0 if "_$extract(form,3,99)_" set r=1")
 quit
table(code) set sum=0,code="set "_code
 for k=1:1:values for j=1:1:values set x=values(k),y=values(j),r=$select(j#2:long,1:0) do try do add(r)
 write code," ",sum,!
 quit
try set $etrap="set r=$piece($ecode,"","",2),$ecode=""""" xecute code quit
add(text) new i for i=1:1:$length(text) set sum=sum*31+$ascii(text,i)#999983
 quit
