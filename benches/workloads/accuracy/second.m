second ; Profile accuracy on other kinds of work than probe.m's; each phase prints "PHASE microseconds".
 ; An untraced run gives each phase's true share. A phase owns the labels that start with its name.
 N START,ROUND,SPENT,PHASE
 F ROUND=1:1:$S($ZCMDLINE>0:+$ZCMDLINE,1:1) F PHASE="pa","pb","pc","pd","pe","pf","pg","ph" D
 . S START=$ZUT D @PHASE S SPENT(PHASE)=$ZUT-START+$G(SPENT(PHASE))
 S PHASE="" F  S PHASE=$O(SPENT(PHASE)) Q:PHASE=""  W PHASE," ",SPENT(PHASE),!
 Q
 ;
pa ; XECUTE and indirection
 N I,CODE,NAME,ROOT,T,A S T=0,NAME="T",ROOT="A(""x"")"
 S CODE(0)="S T=T+I#997",CODE(1)="I T>500 S T=T-7",CODE(2)="S A=$L(T)"
 F I=1:1:48000 D
 . X CODE(I#3)
 . S @ROOT@(I#50)=@NAME
 Q
 ;
pb ; patterns
 N I,X,N S N=0
 F I=1:1:70000 D
 . S X=$S(I#2:"SMITH,JOHN Q",1:"555-01-"_(1000+I))
 . I X?1.U1","1.U.1(1" "1U) S N=N+1
 . I X?3N1"-"2N1"-"4.5N S N=N+2
 . I X?.E1P.E1"9".E S N=N+3
 Q
 ;
pc ; decimal division
 N I,X S X=1
 F I=1:1:16000 S X=$$pcroot(I+.5)/3+(X/7)
 Q
pcroot(N) N R,J S R=N/2
 F J=1:1:8 S R=N/R+R/2
 Q R
 ;
pd ; a local tree, built, walked and dropped
 N I,T,A,B,N S N=0
 F I=1:1:36000 S T("K"_(I*31#211),I*7919#1009)=I
 S A="" F  S A=$O(T(A)) Q:A=""  D
 . S B="" F  S B=$O(T(A,B)) Q:B=""  S N=N+T(A,B)
 K T
 Q
 ;
pe ; deep recursion
 N I,N
 F I=1:1:500 S N=$$pedown(600)
 Q
pedown(D) Q:'D 0
 Q $$pedown(D-1)+1
 ;
pf ; lines that mostly stop at their first test
 N I,N,K S N=0
 F I=1:1:280000 D
 . S K=I#16
 . I K=1 S N=N+1 Q
 . I K=2,N>5 S N=N-2
 . E  I K=3 S N=N+3
 . I K>13 S N=N#1000
 . Q:K<8
 . S:K=9 N=N+9
 Q
 ;
pg ; output to a file
 N I,FILE S FILE="second"_$J_".tmp"
 O FILE:(NEWVERSION) U FILE
 F I=1:1:50000 D
 . W "ITEM ",I,?14,$J(I*3,8)
 . W ?30,"in stock",!
 C FILE:(DELETE) U $P
 Q
 ;
ph ; $ORDER over a global, in both directions
 N I,A,B,N,WAY S N=0
 I '$D(^SECOND) F I=1:1:4000 S ^SECOND(I#80,"K"_I)=I
 F I=1:1:7 F WAY=1,-1 S A="" F  S A=$O(^SECOND(A),WAY) Q:A=""  D phlevel
 Q
phlevel S B=""
 F  S B=$O(^SECOND(A,B),WAY) Q:B=""  S N=N+^(B)
 Q
