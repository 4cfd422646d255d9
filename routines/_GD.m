%GD ; Lists globals, chosen by a name in which * and ? are wild, or by a range first:last.
 new choice
 write !,"Global Directory",!
 for  read !,"Global ^",choice,! quit:choice=""  do list($translate(choice,"^ "))
 quit
list(choice) new name,total
 set name="^%",total=0
 for  do:$data(@name)  set name=$order(@name) quit:name=""
 . if $$chosen^%RSEL($piece(name,"^",2),choice) do show^%RSEL(name) set total=total+1
 write !,"Total of ",total," global",$select(total=1:"",1:"s"),".",!
 quit
