trees ; Arrays passed by name: @ROOT@(...), $NAME, $QUERY and MERGE between locals and ^TMP($J).
 N SCALE,SEED,SUM,NODES,REQ,RESULT,CHART,FLAT
 S SCALE=+$ZCMDLINE S:SCALE<1 SCALE=10
 S SEED=2718,(SUM,NODES)=0
 F REQ=1:1:SCALE*20 D
 . S RESULT=$NA(^TMP($J,"CHART",REQ#3)) K @RESULT,CHART,FLAT
 . D GATHER(RESULT,REQ#20+10)
 . D COPY(RESULT,"CHART")
 . D PRUNE($NA(CHART("LAB")))
 . M ^TMP($J,"SENT")=CHART
 . D FLATTEN($NA(^TMP($J,"SENT")),"FLAT")
 . S NODES=NODES+FLAT(0),SUM=SUM*31+$L(FLAT(FLAT(0)\2))+$$WEIGH("CHART")#999983
 . K ^TMP($J,"SENT")
 K ^TMP($J)
 W "trees ",SUM," ",NODES,!
 Q
 ;
GATHER(ROOT,COUNT) ; the reply to a request for a chart
 N I,J,KIND,ITEM
 F I=1:1:COUNT D
 . S KIND=$P("LAB^MED^NOTE^VITAL","^",$$RND(4)+1),@ROOT@(KIND)=$G(@ROOT@(KIND))+1
 . S ITEM=$NA(@ROOT@(KIND,@ROOT@(KIND)))
 . S @ITEM@("id")="urn:"_KIND_":"_$$RND(99999),@ITEM@("value")=$$RND(2000)/10,@ITEM@("status")=$S(I#3:"final",1:"draft")
 . F J=1:1:$$RND(5) S @ITEM@("text",J,0)="Line "_J_" of the comment on item "_I
 Q
 ;
COPY(FROM,TO) ; node by node, as was done before MERGE
 N REF,DEPTH,DEST,I
 S REF=FROM,DEPTH=$QL(FROM)
 F  S REF=$Q(@REF) Q:REF=""  Q:$NA(@REF,DEPTH)'=FROM  D
 . S DEST=TO F I=DEPTH+1:1:$QL(REF) S DEST=$NA(@DEST@($QS(REF,I)))
 . S @DEST=@REF
 Q
 ;
PRUNE(ROOT) ; drop the drafts
 N N S N=0 F  S N=$O(@ROOT@(N)) Q:'N  I @ROOT@(N,"status")="draft" K @ROOT@(N) S @ROOT=@ROOT-1
 Q
 ;
FLATTEN(ROOT,OUT) ; one "subscripts=value" line for each node
 N REF,STEM,N S REF=ROOT,STEM=$E(ROOT,1,$L(ROOT)-1)_",",N=0
 F  S REF=$Q(@REF) Q:$E(REF,1,$L(STEM))'=STEM  S N=N+1,@OUT@(N)=$E(REF,$L(STEM)+1,$L(REF)-1)_"="_@REF
 S @OUT@(0)=N
 Q
 ;
WEIGH(ROOT) ; the bytes at and under ROOT
 N SUB,BYTES S SUB="",BYTES=$L($G(@ROOT))
 I $D(@ROOT)>1 F  S SUB=$O(@ROOT@(SUB)) Q:SUB=""  S BYTES=BYTES+$L(SUB)+$$WEIGH($NA(@ROOT@(SUB)))
 Q BYTES
 ;
RND(N) S SEED=SEED*16807#2147483647 Q SEED\16#N
