// Shared by the stand-ins for standard headers. They must be C++11, and use reserved names only. A
// typedef that users may define themselves has one line, which the worker can withhold. The macros
// of each header are the host's own, and are not here.
#pragma once
#define __CK_BOTH __host__ __device__
// The worker may drop a line that starts so, if the source has none of the names on it.
#define __CK_IF_NAMED
// Into namespace std: from libcu++, from NVRTC's built-ins, and from __ck_c.
#define __CK_USE(__name) using ::cuda::std::__name;
#define __CK_BUILT_IN(__name) using ::__name;
#define __CK_OWN(__name) using ::__ck_c::__name;
// As a template it costs nothing until it is called, and yields to a function of the user's own.
#define __CK_FUNCTION template <class = void> __CK_BOTH inline
#if __cplusplus >= 201402L
#define __CK_CONSTEXPR __CK_BOTH constexpr
#else
#define __CK_CONSTEXPR __CK_BOTH inline
#endif

// The C functions that NVRTC lacks. Reached through a directive, they stay out of libcu++'s
// `using ::sqrt`, and so cannot clash with its own overloads.
namespace __ck_c {
template <bool, class = void> struct __if {};
template <class _T> struct __if<true, _T> { typedef _T __type; };
}
using namespace __ck_c;

namespace std {
using ::size_t;
using ::ptrdiff_t;
typedef decltype(nullptr) nullptr_t;
}
