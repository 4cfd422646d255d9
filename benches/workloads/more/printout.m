printout ; A paged stock report, laid out with WRITE ?n, $X, $Y, $JUSTIFY and $FNUMBER, and sent to a file.
 N SCALE,SEED,SUM,IO,IOM,IOSL,PAGE,RUN,DASH
 S SCALE=+$ZCMDLINE S:SCALE<1 SCALE=10
 S SEED=1618,(SUM,PAGE)=0,IO="printout.tmp",IOM=132,IOSL=60,$P(DASH,"-",IOM)=""
 F RUN=1:1:SCALE D PRINT,PROOF
 W "printout ",SUM," ",PAGE,!
 Q
 ;
PRINT N SITE,ITEM,SUB,TOTAL
 O IO:(NEWVERSION) U IO S TOTAL=0 D HEADER
 F SITE=1:1:60 D
 . D:$Y+8>IOSL HEADER W !,"Storeroom ",$E(1000+SITE,2,4),! S SUB=0
 . F ITEM=1:1:20+$$RND(40) D:$Y+4>IOSL HEADER D LINE
 . W ?74,$E(DASH,1,14),!?50,"Storeroom total",?74,$J($FN(SUB,",P",2),14),! S TOTAL=TOTAL+SUB
 W !!?50,"Grand total",?72,$J("$"_$FN(TOTAL,",",2),16),!
 C IO U $P
 Q
 ;
HEADER N TITLE S PAGE=PAGE+1,TITLE="STOCK ON HAND BY STOREROOM" W:$Y #
 W "Run ",RUN,?IOM-$L(TITLE)\2,TITLE,?IOM-12,"Page ",$J(PAGE,5),!!
 W ?2,"Item",?12,"Description",?48,"On hand",?62,"Unit cost",?82,"Value",?92,"Remarks",!,DASH,!
 Q
 ;
LINE N QTY,COST,I,WORD
 S QTY=$$RND(900)-20,COST=$$RND(25000)+1/100,SUB=QTY*COST+SUB
 W ?2,100000+$$RND(899999),?12,$P("GAUZE^SYRINGE^CATHETER^GLOVES^SUTURE^MASK","^",$$RND(6)+1),", SIZE ",ITEM#9+1
 F  Q:$X>45  W "."
 W ?48,$J(QTY,7),?60,$J(COST,11,2),?74,$J($FN(QTY*COST,",P",2),14)
 F I=1:1:$$RND(9) S WORD=$P("reorder from the prime vendor before quarterly inspection expires"," ",$$RND(9)+1) W:$X+$L(WORD)>(IOM-2) ! W ?92,WORD," "
 W !
 Q
 ;
PROOF ; read the report back
 N X O IO U IO
 F  R X Q:$ZEOF  S SUM=SUM*31+$L(X)+$A(X,84)+$F(X,",")#999983
 C IO:(DELETE) U $P
 Q
 ;
RND(N) S SEED=SEED*16807#2147483647 Q SEED\16#N
