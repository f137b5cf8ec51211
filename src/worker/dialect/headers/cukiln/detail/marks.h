// For a pass that makes no image: naming a variable that was put on the device on purpose draws a
// warning, which tells it from a host variable that -default-device has moved there.
#undef __device__
#undef __constant__
#undef __managed__
#define __device__ __attribute__((device, deprecated("__ck_marked")))
#define __constant__ __attribute__((constant, deprecated("__ck_marked")))
#define __managed__ __attribute__((managed, deprecated("__ck_marked")))
