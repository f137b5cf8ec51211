// For worker/instance/caller.hpp. This follows the user's source, and must be C++11.
namespace cukiln { template <class> class View; }
template <class...> struct __ck_list {};
template <class _Type> using __ck_same = _Type;
template <bool, class _First, class _Second> struct __ck_either : _First {};
template <class _First, class _Second> struct __ck_either<false, _First, _Second> : _Second {};

// Takes one type from each list of _Open, the first ones first, until _Callee takes them all.
template <class _Callee, class _Chosen, class... _Open> struct __ck_find {
  static constexpr bool __found = sizeof(_Callee::__fits((_Chosen*)0)) == 1;
  typedef _Chosen __type;
};
template <class _Callee, class _Chosen, class... _Open> struct __ck_find<_Callee, _Chosen, __ck_list<>, _Open...> {
  static constexpr bool __found = false;
};
template <class _Callee, class... _Chosen, class _Next, class... _Others, class... _Open>
struct __ck_find<_Callee, __ck_list<_Chosen...>, __ck_list<_Next, _Others...>, _Open...>
    : __ck_either<__ck_find<_Callee, __ck_list<_Chosen..., _Next>, _Open...>::__found,
                  __ck_find<_Callee, __ck_list<_Chosen..., _Next>, _Open...>,
                  __ck_find<_Callee, __ck_list<_Chosen...>, __ck_list<_Others...>, _Open...>> {};

// Where none do, the types as they came, so that the compiler says what is wrong with those.
template <class _Given> struct __ck_given { typedef _Given __type; };
template <class _Search, class _Given> using __ck_choice = typename __ck_either<_Search::__found, _Search, __ck_given<_Given>>::__type;
