; A licence may stand above the first label.

headerAboveLabel(word) write $get(word,"top"),! quit:$data(word)
 do ^headerAboveLabel("again")
 quit
