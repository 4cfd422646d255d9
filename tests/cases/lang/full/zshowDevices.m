zshowDevices ; ZSHOW "D" for each kind of device but the principal one, whose line depends on how the case is run
 open "a":(newversion:stream:nowrap),"b":(newversion:fixed:recordsize=10),"c" close "c"
 open "c":(readonly:exception="write ""x"""),"/dev/null","q":fifo,"w":(writeonly:newversion)
 open "p":(command="cat":stderr="e":shell="/bin/sh")::"pipe","r":(command="true":readonly)::"pipe"
 use "w":(width=10:length=5) use $principal
 zshow "D":lines
 set i="" for  set i=$order(lines("D",i)) quit:i=""  write:$extract(lines("D",i))'=0 "[",lines("D",i),"]",!
 quit
