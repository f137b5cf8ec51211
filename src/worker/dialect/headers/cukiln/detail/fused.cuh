// The kernel of a DeviceMatrix assignment. It follows a function `coefficient` of the operands.
// A thread does four coefficients, so that loads and stores are wide.

template <class T> struct alignas(4 * sizeof(T)) Four { T at[4]; };

template <class T> __device__ T one(const T* matrix, size_t i) { return matrix[i]; }
template <class T> __device__ T one(T number, size_t) { return number; }
template <class T> __device__ Four<T> four(const T* matrix, size_t i) { return *reinterpret_cast<const Four<T>*>(matrix + i); }
template <class T> __device__ Four<T> four(T number, size_t) { return {{number, number, number, number}}; }

template <class T, class... A> __device__ Four<T> coefficients(Four<A>... a) {
  return {{coefficient(a.at[0]...), coefficient(a.at[1]...), coefficient(a.at[2]...), coefficient(a.at[3]...)}};
}

template <class T, class... Operands> __global__ void assign(size_t size, T* out, Operands... operands) {
  size_t i = 4 * (size_t(blockIdx.x) * blockDim.x + threadIdx.x);
  if (i + 4 <= size) {
    *reinterpret_cast<Four<T>*>(out + i) = coefficients<T>(four(operands, i)...);
  } else {
    for (; i < size; ++i) out[i] = coefficient(one(operands, i)...);
  }
}
