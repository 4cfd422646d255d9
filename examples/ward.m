ward ; A ward census: admit patients into a global with an index, then walk the index.
 new line,i,ward,name,id,beds
 kill ^PATIENT
 for i=1:1 set line=$piece($text(admissions+i),";;",2) quit:line=""  do admit(line)
 set ward="" for  set ward=$order(^PATIENT("WARD",ward)) quit:ward=""  do
 . write ward,! set (name,beds)=""
 . for  set name=$order(^PATIENT("WARD",ward,name)) quit:name=""  do
 . . set id=^(name),beds=beds+1
 . . write ?2,name,?22,"born ",$piece(^PATIENT(id),"^",2),!
 . write ?2,beds," in bed",!
 quit
 ;
admit(record) ; name^year of birth^ward
 new id
 if record'?1.U1","1.U1"^"4N1"^"1.U write "refused: ",record,! quit
 set id=$increment(^PATIENT),^PATIENT(id)=record
 set ^PATIENT("WARD",$piece(record,"^",3),$piece(record,"^"))=id
 quit
 ;
admissions ; sample data
 ;;PATIENT,ONE^1948^NORTH
 ;;PATIENT,TWO^1991^SOUTH
 ;;PATIENT,THREE^1975^NORTH
 ;;PATIENT,FOUR^19X2^SOUTH
