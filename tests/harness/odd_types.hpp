// Host types that reflection must get through, with the members that it should find in each.
#pragma once

#include <cukiln/device/view.hpp>

#include <array>
#include <atomic>
#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>

namespace odd {

// clang-format off
// NOLINTBEGIN
inline int global = 0;
struct Empty {};
struct Opaque;
struct Two { int a; float b; };
struct NoDefault { NoDefault(int) {} };
struct Explicit { explicit Explicit() {} };
struct Greedy { Greedy() = default; template <class U> constexpr Greedy(U u) : v(u.no_such) {} int v; };
struct GreedyOnly { template <class U> constexpr GreedyOnly(U&& u) : v(u * 2) {} int v; };
struct NoAddress { void operator&() const = delete; void operator,(int) = delete; int v; };
struct Hidden { int get() const { return v; } private: int v; };
template <class T> struct Never { static_assert(sizeof(T) == 0); };
template <class T> struct Endless { Endless<Endless<T>>* next; T value; };
template <class T> struct BadDefault { T v = T::zero; int n; };
template <class T> struct Either { int tag; union { T a; float b; }; };
template <char> struct Marked { int a, b; };
struct Xyz { union { float v[3]; int i[3]; }; };
typedef struct { int tag; union { int i; float f; }; } CStyle;

struct Arrays { char c; float m[3][2]; Two two[2]; int last; };
struct Large { char bytes[1 << 24]; Two many[1 << 20]; int n; };
struct Vast { char bytes[std::size_t{1} << 33]; int n; };
struct Bits { int a : 3; int : 2; unsigned b : 4; float gain; bool on : 1; };
struct VolatileBits { volatile int a : 3; };
struct Qualified { const int a; mutable float b; volatile int* c; int* __restrict d; };
struct [[gnu::packed]] Packed { char c; int n; double d[2]; Two two; };
struct alignas(256) Aligned { char c; alignas(64) int n; };
struct Empties { Empty e; [[no_unique_address]] Empty f; int n; };
struct Defaults { int a = 1; float b[2] = {1, 2}; Two two{}; };
struct Reference { int a; int& r; };
struct ConstReference { int a; const int& r; };
struct DefaultReference { int a; int& r = global; };
struct AnonymousUnion { int a; union { int b; float c; }; };
struct AnonymousFirst { union { int b; float c; }; int a; };
struct AnonymousStruct { int a; __extension__ struct { int b, c; }; };
struct UnnamedTypes { struct { float x, y; } at; union { int i; float f; } u; enum { on } mode; };
struct HoldsAnonymous { Xyz at; float gain; CStyle c; Either<int> e; };
struct Derived : Two { int c; };
struct OnlyBase : Two {};
struct EmptyBase : Empty { Empty e; int n; };
struct PrivateBase : private Two { int c; };
struct FromArray : std::array<int, 2> { int n; };
struct FromView : cukiln::View<int> { int n; };
struct NeedsValue { int a; NoDefault b; };
struct HasValue { int a; NoDefault b = 1; };
struct HasValues { int a; NoDefault b[3] = {1, 2, 3}; };
struct HasExplicit { int a; Explicit b{}; };
struct HasGreedy { int a; Greedy g; int b; };
struct HasGreedyOnly { int a; GreedyOnly g = 1; };
struct HasOdd { NoAddress a; Hidden h; };
struct Library { std::optional<int> o; std::complex<float> c; std::pair<int, float> p; std::array<Two, 2> a;
                 std::span<Two> s; std::atomic<int> n; std::variant<int, float> v; std::tuple<int> t; };
struct Owns { std::string s; int n; };
struct Node { Node* next; const Node* kids[2]; Opaque* o; void* v; int (*f)(int); int Two::*m; int (*rows)[]; };
struct Unsafe { Never<int>* n; std::pair<Opaque, int>* p; cukiln::View<Never<char>> v; Endless<int> e; Owns* o; };
struct TupleLike { int a, b, c; template <std::size_t> int get() const { return a; } };
struct Old { [[deprecated]] int a; int b; };
struct Flexible { int n; __extension__ float rest[]; };
struct Zero { int n; __extension__ float none[0]; int m; };
struct Extended { __extension__ __int128 i; __extension__ _Complex float c; float v __attribute__((vector_size(16))); std::nullptr_t p; };
struct Converts { template <class U> operator U() const { return U::no_such; } int a; };
struct HasConverts { Converts c; int n; };
struct Unmovable { std::atomic<int> n; static void* operator new(std::size_t) = delete; static int s; };
union Union { int i; float f; };
struct Widest { char a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7,
                d0, d1, d2, d3, d4, d5, d6, d7, e0, e1, e2, e3, e4, e5, e6, e7, f0, f1, f2, f3, f4, f5, f6, f7,
                g0, g1, g2, g3, g4, g5, g6, g7, h0, h1, h2, h3, h4, h5, h6, h7; };
struct TooWide { char a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7,
                 d0, d1, d2, d3, d4, d5, d6, d7, e0, e1, e2, e3, e4, e5, e6, e7, f0, f1, f2, f3, f4, f5, f6, f7,
                 g0, g1, g2, g3, g4, g5, g6, g7, h0, h1, h2, h3, h4, h5, h6, h7; Empty more[2]; };
// NOLINTEND
// clang-format on

}  // namespace odd

template <>
struct std::tuple_size<odd::TupleLike> : std::integral_constant<std::size_t, 1> {};
