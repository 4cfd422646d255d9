kept ; Its run left the store and the profile beside it. They stand for the files that users have in
 ; format 1, so they are never made again.
 new i do fill("^kept") view "MARK":"kept":"filled" hang .02
 for i=1:1:3 xecute "set i=i+0" if $$depth(i)>1 goto end
end quit
fill(to) new i,key
 for key=-1.5,0,.25,1E20,"007","a"_$char(0,255) set @to@(key)=key,@to@(key,"x")=""
 for i=1:1:600 set @to@("row",i)=i*i
 set @to=$justify("long",10000)
 quit
depth(n) quit:n=0 0 quit 1+$$depth(n-1)
