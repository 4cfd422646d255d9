textTables ; $TEXT counts from the right place when one call reads from several labels and routines in turn.
 for i=-2:1:3 write $text(one+i),!
 for i=0:1:1 write $text(+i),!
 for s="one","one+1","one","+0","+1","none","two","one+1","one^textTables","one^nowhere" write s,"=",$text(@s),!
 for s="one","two","none","one" for r="textTables","nowhere" for i=0,1 write $text(@s+i^@r),!
 quit
one ;;first
two ;;second
 ;;third
