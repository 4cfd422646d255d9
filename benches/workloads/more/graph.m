graph ; Textbook algorithms in local arrays: shortest paths with a heap, quicksort, a matrix product and edit distance.
 new scale,seed,sum,round,edge,dist,list,a,b,c,i,n
 set scale=+$zcmdline set:scale<1 scale=10
 set seed=3141,sum=0
 for round=1:1:scale*2 do
 . kill edge,dist,list,a,b,c
 . do roads(.edge,1200),shortest(.edge,1,.dist)
 . set n=0,i="" for  set i=$order(dist(i)) quit:i=""  set n=n+1,list(n)=dist(i)
 . do sort(.list,1,n)
 . for i=1:7:n do mix(list(i))
 . do fill(.a,28),fill(.b,28),multiply(.a,.b,.c,28)
 . for i=1:1:28 do mix(c(i,29-i))
 . do mix($$distance($$strand(90),$$strand(90)))
 write "graph ",sum,!
 quit
 ;
roads(edge,towns) ; a ring, with three more roads out of each town
 new from,i
 for from=1:1:towns set edge(from,from#towns+1)=50 for i=1:1:3 set edge(from,$$random(towns)+1)=$$random(99)+1
 quit
 ;
shortest(edge,start,dist) ; Dijkstra's
 new heap,done,here,next,cost
 set heap=0,dist(start)=0 do push(.heap,0,start)
 for  quit:'heap  set here=$$pop(.heap) if '$data(done(here)) do
 . set done(here)="",next=""
 . for  set next=$order(edge(here,next)) quit:next=""  do
 . . set cost=dist(here)+edge(here,next)
 . . if cost<$get(dist(next),1E9) set dist(next)=cost do push(.heap,cost,next)
 quit
 ;
push(heap,key,item) ;
 new at set (at,heap)=heap+1
 for  quit:at=1  quit:heap(at\2,"key")'>key  merge heap(at)=heap(at\2) set at=at\2
 set heap(at,"key")=key,heap(at,"item")=item
 quit
 ;
pop(heap) ;
 new top,at,child,key,item
 set top=heap(1,"item"),key=heap(heap,"key"),item=heap(heap,"item") kill heap(heap) set heap=heap-1,at=1
 quit:'heap top
 for  set child=at*2 quit:child>heap  do  quit:'child
 . if child<heap,heap(child+1,"key")<heap(child,"key") set child=child+1
 . if heap(child,"key")'<key set child=0 quit
 . set heap(at,"key")=heap(child,"key"),heap(at,"item")=heap(child,"item"),at=child
 set heap(at,"key")=key,heap(at,"item")=item
 quit top
 ;
sort(list,low,high) ;
 quit:low'<high
 new i,j,pivot,swap set i=low,j=high,pivot=list(low+high\2)
 for  quit:i>j  do
 . for  quit:list(i)'<pivot  set i=i+1
 . for  quit:list(j)'>pivot  set j=j-1
 . if i'>j set swap=list(i),list(i)=list(j),list(j)=swap,i=i+1,j=j-1
 do sort(.list,low,j),sort(.list,i,high)
 quit
 ;
fill(m,n) new i,j for i=1:1:n for j=1:1:n set m(i,j)=$$random(200)-100
 quit
 ;
multiply(a,b,c,n) ;
 new i,j,k
 for i=1:1:n for j=1:1:n set c(i,j)=0 for k=1:1:n set c(i,j)=a(i,k)*b(k,j)+c(i,j)
 quit
 ;
distance(s,t) ; Levenshtein's
 new d,i,j
 for i=0:1:$length(s) set d(i,0)=i
 for j=0:1:$length(t) set d(0,j)=j
 for i=1:1:$length(s) for j=1:1:$length(t) do
 . set d(i,j)=$$min($$min(d(i-1,j),d(i,j-1))+1,d(i-1,j-1)+($extract(s,i)'=$extract(t,j)))
 quit d($length(s),$length(t))
 ;
strand(n) new s,i set s="" for i=1:1:n set s=s_$extract("ACGT",$$random(4)+1)
 quit s
 ;
min(x,y) quit $select(x<y:x,1:y)
mix(x) set sum=sum*31+x#999983 quit
random(n) set seed=seed*16807#2147483647 quit seed\16#n
