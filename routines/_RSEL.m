%RSEL ; Selects routines from the folders in $ZROUTINES: %ZR(name) is the folder, and %ZR the count.
 ; If %ZRSET is defined, they go to ^%RSET($JOB) instead. A choice is a name, in which * and ? are
 ; wild, or a range first:last. A leading - or ' takes routines out again.
SRC do clear,ask(".m") quit
OBJ do clear,ask(".o") quit
CALL ; Goes on from the selection that there is. %ZE may be ".o".
 do ask($select($get(%ZE)[".o":".o",1:".m"))
 quit
SILENT(choice,kind) ; Makes one choice, without a word. The kind is "SRC" or "OBJ".
 do clear,choose(choice,$select($get(kind)="OBJ":".o",1:".m"),0)
 quit
clear kill %ZR kill:$data(%ZRSET) ^%RSET($job)
 quit
selection() quit $select($data(%ZRSET):$name(^%RSET($job)),1:"%ZR")
ask(type) new choice,total
 do choose("",type,0)
 for  read !,"Routine: ",choice,! quit:choice=""  do
 . if $zconvert(choice,"U")="?D" write ! do list($$selection()) quit
 . if choice="?" write !,"Give a name (* and ? are wild), first:last, -name to remove, or ?D to list.",! quit
 . do choose(choice,type,1)
 . set total=@$$selection()
 . write !,"Current total of ",total," routine",$select(total=1:"",1:"s"),".",!
 quit
choose(choice,type,aloud) new found,into,name,remove,total
 set into=$$selection(),remove=choice?1(1"-",1"'").E
 do find(.found,$extract(choice,1+remove,$length(choice)),type)
 set name="" for  set name=$order(found(name)) quit:name=""  if $data(@into@(name))#2=remove do
 . do:aloud show(name)
 . if remove kill @into@(name) quit
 . set @into@(name)=found(name)
 for total=0:1 set name=$order(@into@(name)) quit:name=""
 set @into=total
 quit
find(found,choice,type) ; Sets found(name) to the first folder that has the routine.
 new file,folder,folders,i,mask,name
 set choice=$translate(choice," ") quit:choice=""
 set mask=$select(choice[":":"*",$extract(choice)="%":"?"_$extract(choice,2,$length(choice)),1:choice)
 do folders(.folders,type)
 for i=1:1:folders set folder=folders(i) for  set file=$zsearch(folder_mask_type,255) quit:file=""  do
 . set name=$translate($zparse(file,"NAME"),"_","%")
 . if name?1(1"%",1A).AN,'$data(found(name)),$$chosen(name,choice) set found(name)=folder
 quit
folders(folders,type) ; An entry of $ZROUTINES is objects(source source), or one folder for both.
 new entry,folder,i,inside,path
 set (folders,inside)=0,path=$translate($zroutines,"*")
 for i=1:1 quit:i>$length(path," ")  set entry=$piece(path," ",i) do
 . if entry["(" set inside=1,folder=$piece(entry,"(",type=".m"+1)
 . else  set folder=$select(inside&(type=".o"):"",1:entry)
 . if inside,type=".m",entry'[")" do rejoin(.folder,path,.i) set entry=folder
 . set folder=$piece(folder,")") set:entry[")" inside=0
 . set:folder'="" folder=$zparse(folder_"/")
 . set:folder'="" folders($increment(folders))=folder
 quit
rejoin(folder,path,at) ; The path cannot quote a blank, so the words after this one belong to it if that names a folder.
 new i,joined,word
 set joined=folder
 for i=at+1:1:$length(path," ") set word=$piece(path," ",i) quit:$extract(word)="/"  do  quit:word[")"
 . set joined=joined_" "_word
 . set:$zparse($piece(joined,")")_"/")'="" folder=joined,at=i
 quit
chosen(name,choice) new first,last
 set first=$piece(choice,":"),last=$piece(choice,":",2)
 quit:last="" $$fits(name,first)
 quit $$fits(name,first)!(name]$$stem(first))&($$fits(name,last)!($$stem(last)]name))
stem(mask) quit $piece($translate(mask,"?","*"),"*")
fits(name,mask) new i,next,pattern
 set pattern="0E"
 for i=1:1:$length(mask) do
 . set next=$extract(mask,i),pattern=pattern_$select(next="*":".E",next="?":"1E",next="""":"1C",1:"1"""_next_"""")
 quit name?@pattern
list(names) new name
 set name="" for  set name=$order(@names@(name)) quit:name=""  do show(name)
 quit
show(name) write:$x>70 ! write name,?$x\10+1*10
 quit
