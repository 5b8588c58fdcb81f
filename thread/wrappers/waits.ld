/* GNU ld script. -ldgcx-waits finds this in a dynamic link. In a fully static one, where there is
   no next definition for a wrapper to call, it finds the empty archive of the same name. */
INPUT(dgcx-waits.o)
