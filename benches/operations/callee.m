callee ; What table.txt calls in another routine.
nothing quit
same(a) quit a
signal(file) open file:newversion halt
