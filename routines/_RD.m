%RD ; Lists routines, chosen as for %RSEL. With no choice at all, it lists every one.
SRC do ask(".m") quit
OBJ do ask(".o") quit
ask(type) new choice,turn
 write !,"Routine directory"
 for turn=1:1 read !,"Routine: ",choice,! quit:choice=""  do list(choice,type)
 do:turn=1 list("*",type)
 quit
list(choice,type) new found,name,total
 do find^%RSEL(.found,choice,type)
 set name="" for total=0:1 set name=$order(found(name)) quit:name=""  do show^%RSEL(name)
 write !,"Total of ",total," routine",$select(total=1:"",1:"s"),".",!
 quit
