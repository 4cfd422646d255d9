fileLayout ; wrapping, cutting off and padding in each format of file
 set f="f"
 for p="","stream:","fixed:" for w="wrap","nowrap" do
 . write p,w,! open @("f:("_p_"newversion:recordsize=4:"_w_")") use f
 . write "abcdefghij" do note("long") write ?10,"x" do note("tab") write !,"1234",!,"a",#,*66 do note("page")
 . close f do show^deviceState,bytes^deviceState(f)
 open f:newversion use f write "abcd",!,"efg",! close f
 open f:(readonly:recordsize=3) use f for i=1:1:5 read v do note("narrow")
 close f do show^deviceState
 set f="/dev/null" open f use f write "abc",!,"d" set x=$x,y=$y read v set z=$zeof close f write x,y,z,"[",v,"]",!
 quit
note(tag) do note^deviceState(tag) quit
