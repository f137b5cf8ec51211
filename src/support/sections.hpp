// The encoding of what outlives a release, to which a later release can add.
//
// A record is a run of sections, and then an empty name. A section is a name, a 32-bit length and a
// value, and one that is absent leaves its member as it is by default. A vector or map is a 32-bit
// count and its items. All else is as in support/archive.hpp.
//
// To store a new member, give it a new name in its record's Sections. A name keeps its meaning and
// its type for good. An empty container is not written, so an older release still reads a record
// that makes no use of the new member. It refuses one that does, which it could only misread.
#pragma once

#include "support/archive.hpp"

namespace cukiln::detail {

/// Specialised with `static void of(auto& record, auto section)`, which calls
/// `section("name", record.member)` for each stored member.
template <class Record>
struct Sections;

template <class T>
concept IsRecord = requires {
  sizeof(Sections<T>);
};
template <class T>
concept IsVector = std::is_same_v<T, std::vector<typename T::value_type>>;

template <class T>
concept IsMapOfRecords = IsRecord<typename T::mapped_type>;

class UnknownSection : public CorruptData {
public:
  using CorruptData::CorruptData;
};

template <class T>
void write_sections(std::string& out, const T& value) {
  if constexpr (IsRecord<T>) {
    Sections<T>::of(value, [&](std::string_view name, const auto& member) {
      if constexpr (requires { member.empty(); }) {
        if (member.empty()) return;
      }
      out += encode(name, std::uint32_t{0});
      const std::size_t start = out.size();
      write_sections(out, member);
      const auto length = static_cast<std::uint32_t>(out.size() - start);
      std::memcpy(&out[start - sizeof length], &length, sizeof length);
    });
    write_value(out, std::string_view());
  } else if constexpr (IsVector<T>) {
    write_value(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) write_sections(out, item);
  } else if constexpr (IsMapOfRecords<T>) {
    write_value(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) {
      write_value(out, item.first);
      write_sections(out, item.second);
    }
  } else {
    static_assert(
        !requires { T::fields(value); }, "a stored struct needs Sections");
    write_value(out, value);
  }
}

/// Throws CorruptData.
template <class T>
void read_sections(std::string_view& in, T& value) {
  if constexpr (IsRecord<T>) {
    for (std::string_view name; read_value(in, name), !name.empty();) {
      std::string_view bytes;
      read_value(in, bytes);
      bool known = false;
      Sections<T>::of(value, [&](std::string_view its_name, auto& member) {
        if (its_name != name) return;
        known = true;
        read_sections(bytes, member);
      });
      if (!known) throw UnknownSection("it has a section that this release does not know");
      if (!bytes.empty()) throw CorruptData("a section has bytes past its end");
    }
  } else if constexpr (IsVector<T>) {
    std::uint32_t count = 0;
    for (read_value(in, count); count > 0; --count) read_sections(in, value.emplace_back());
  } else if constexpr (IsMapOfRecords<T>) {
    std::uint32_t count = 0;
    typename T::key_type key;
    for (read_value(in, count); count > 0; --count) {
      read_value(in, key);
      read_sections(in, value[key]);
    }
  } else {
    read_value(in, value);
  }
}

template <class T>
std::string encode_sections(const T& record) {
  std::string out;
  write_sections(out, record);
  return out;
}

/// Throws CorruptData.
template <class T>
T decode_sections(std::string_view in) {
  T record{};
  read_sections(in, record);
  if (!in.empty()) throw CorruptData("it has bytes past its end");
  return record;
}

}  // namespace cukiln::detail
