// Stands for the headers that mean nothing on a device. The commonest names are declared, with
// libstdc++'s sizes, so that host code in a shared header parses. A kernel that uses one does not
// link.
#pragma once
#include "std.h"

namespace std {
template <class> struct char_traits;
template <class> struct hash;
template <class _T> struct allocator {
  typedef _T value_type;
  typedef _T* pointer;
  typedef const _T* const_pointer;
};
template <size_t _Words> class __host_object {
  void* __words[_Words];

public:
  __CK_BOTH __host_object();
  __CK_BOTH ~__host_object();
};
#define __CK_OBJECT(__name, __words)                                    \
  template <class _T, class...> class __name : __host_object<__words> { \
  public:                                                               \
    __CK_BOTH __name();                                                 \
    template <class _First, class... _A> __CK_BOTH __name(const _First&, const _A&...); \
  };
__CK_OBJECT(map, 6) __CK_OBJECT(multimap, 6) __CK_OBJECT(unordered_map, 7) __CK_OBJECT(set, 6)
__CK_OBJECT(multiset, 6) __CK_OBJECT(unordered_set, 7) __CK_OBJECT(deque, 10) __CK_OBJECT(queue, 10)
__CK_OBJECT(stack, 10) __CK_OBJECT(list, 3) __CK_OBJECT(forward_list, 1) __CK_OBJECT(unique_ptr, 1)
__CK_OBJECT(shared_ptr, 2) __CK_OBJECT(weak_ptr, 2) __CK_OBJECT(function, 4)
#undef __CK_OBJECT
class mutex : __host_object<5> {};
class streambuf;
class ifstream;
class ofstream;
class mt19937;
class mt19937_64;
template <class _T> class valarray;

template <class _T, size_t _Words> class __host_container {
  void* __words[_Words];

public:
  typedef _T value_type;
  typedef size_t size_type;
  typedef _T* iterator;
  typedef const _T* const_iterator;

  __CK_BOTH __host_container();
  __CK_BOTH ~__host_container();
  __CK_BOTH size_t size() const;
  __CK_BOTH bool empty() const;
  __CK_BOTH _T* data() const;
  __CK_BOTH _T* begin() const;
  __CK_BOTH _T* end() const;
  __CK_BOTH _T& front() const;
  __CK_BOTH _T& back() const;
  __CK_BOTH _T& at(size_t) const;
  __CK_BOTH _T& operator[](size_t) const;
  __CK_BOTH void clear();
  __CK_BOTH void reserve(size_t);
  __CK_BOTH void push_back(const _T&);
  template <class... _A> __CK_BOTH void resize(_A&&...);
  template <class... _A> __CK_BOTH void assign(_A&&...);
  template <class... _A> __CK_BOTH _T& emplace_back(_A&&...);
};

template <class _T, class = allocator<_T>> struct vector : __host_container<_T, 3> {
  __CK_BOTH vector();
  __CK_BOTH vector(initializer_list<_T>);
  template <class _First, class... _A> __CK_BOTH explicit vector(const _First&, const _A&...);
};

template <class _C, class = char_traits<_C>, class = allocator<_C>> struct basic_string : __host_container<_C, 4> {
  __CK_BOTH basic_string();
  __CK_BOTH basic_string(const _C*);
  template <class _A, class _B> __CK_BOTH basic_string(const _A&, const _B&);
  __CK_BOTH const _C* c_str() const;
  __CK_BOTH size_t length() const;
  template <class _T> __CK_BOTH basic_string& operator+=(const _T&);
  template <class _T> __CK_BOTH basic_string operator+(const _T&) const;
  template <class _T> __CK_BOTH bool operator==(const _T&) const;
  template <class _T> __CK_BOTH bool operator!=(const _T&) const;
};
typedef basic_string<char> string;
template <class _C> __CK_BOTH basic_string<_C> operator+(const _C*, const basic_string<_C>&);
template <class _T> __CK_BOTH string to_string(_T);

typedef ptrdiff_t streamsize;
struct ios_base {
  enum iostate { goodbit = 0, badbit = 1, eofbit = 2, failbit = 4 };
};
template <class _C, class = char_traits<_C>> struct basic_istream;
template <class _C, class = char_traits<_C>> struct basic_ostream {
  __CK_BOTH streamsize precision(streamsize = 0);
  __CK_BOTH streamsize width(streamsize = 0);
  __CK_BOTH _C fill(_C = 0);
  __CK_BOTH basic_ostream& flush();
  template <class _T> __CK_BOTH basic_ostream& copyfmt(const _T&);
};
template <class _C> struct basic_stringstream : basic_ostream<_C> {
  __CK_BOTH basic_string<_C> str() const;
};
typedef basic_istream<char> istream;
typedef basic_ostream<char> ostream;
typedef basic_stringstream<char> stringstream, ostringstream;
// Anything converts to this, so the user's own operators are the better match.
struct __printable {
  template <class _T> __CK_BOTH __printable(const _T&);
};
template <class _C> __CK_BOTH basic_ostream<_C>& operator<<(basic_ostream<_C>&, __printable);
extern __device__ ostream cout, cerr, clog;
enum __manipulator { endl, flush, fixed, scientific, hex, dec };
template <class = void> __CK_BOTH __manipulator setw(int);
template <class = void> __CK_BOTH __manipulator setprecision(int);
}
