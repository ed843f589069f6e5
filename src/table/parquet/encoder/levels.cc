#include "table/parquet/encoder/levels.h"

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_reader.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace freshet::table::encoder {
namespace {

struct Depth {
  std::uint8_t definition = 0;
  std::uint8_t repetition = 0;
};

// The fast path of without_nulls(), for one slot per value of the array. A mostly null column costs next to nothing.
void keep_valid(const arrow::Array& values, std::uint8_t level, Slots& kept) {
  kept.definition.assign(values.length(), level);
  kept.rows.resize(values.length() - values.null_count());
  std::uint8_t* const definition = kept.definition.data();
  std::int32_t* row = kept.rows.data();
  arrow::internal::BitmapUInt64Reader valid(values.null_bitmap_data(), values.offset(), values.length());
  while (valid.position() < valid.length()) {
    const auto first = static_cast<std::int32_t>(valid.position());
    for (std::uint64_t word = valid.NextWord(); word != 0; word &= word - 1) {
      *row = first + std::countr_zero(word);
      definition[*row++] = Slots::kPresent;
    }
  }
}

// Ends the slots whose value is null at `level`.
Slots without_nulls(const arrow::Array& values, const Slots& slots, std::uint8_t level) {
  Slots kept{.repetition = slots.repetition};
  if (std::ssize(slots.rows) == values.length() && slots.rows.size() == slots.definition.size()) {
    keep_valid(values, level, kept);
    return kept;
  }
  kept.definition = slots.definition;
  kept.rows.reserve(slots.rows.size());
  auto row = slots.rows.begin();
  for (std::uint8_t& definition : kept.definition) {
    if (definition != Slots::kPresent) continue;
    if (values.IsValid(*row)) {
      kept.rows.push_back(*row);
    } else {
      definition = level;
    }
    ++row;
  }
  return kept;
}

// Gives each item of a list a slot. `rows` then count from the array's first item.
Slots items_of(const arrow::ListArray& lists, const Slots& slots, Depth depth) {
  constexpr std::int32_t kNoItems = 0;  // An array without lists need not have offsets.
  const std::int32_t* const offsets = lists.length() == 0 ? &kNoItems : lists.raw_value_offsets();
  const std::size_t most_items = offsets[lists.length()] - offsets[0];
  Slots items{.definition = std::vector(slots.definition.size() + most_items, Slots::kPresent),
              .repetition = std::vector<std::uint8_t>(slots.definition.size() + most_items, depth.repetition + 1)};
  std::size_t count = 0;
  std::size_t item_count = 0;
  auto row = slots.rows.begin();
  for (std::size_t slot = 0; slot < slots.definition.size(); ++slot) {
    items.repetition[count] = slots.repetition.empty() ? 0 : slots.repetition[slot];
    if (slots.definition[slot] != Slots::kPresent) {
      items.definition[count++] = slots.definition[slot];
      continue;
    }
    const std::int32_t size = offsets[*row + 1] - offsets[*row];
    ++row;
    items.definition[count] = size == 0 ? depth.definition : Slots::kPresent;
    count += std::max(size, 1);
    item_count += size;
  }
  items.definition.resize(count);
  items.repetition.resize(count);

  items.rows.resize(item_count);
  if (item_count == most_items) {
    std::ranges::iota(items.rows, 0);
    return items;
  }
  auto item = items.rows.begin();  // A null list may span items, which are not its own.
  for (const std::int32_t list : slots.rows) {
    for (std::int32_t at = offsets[list]; at < offsets[list + 1]; ++at) *item++ = at - offsets[0];
  }
  return items;
}

Result<void> descend(const arrow::Field& field, const arrow::Array& values, const Slots& above, Depth depth,
                     const LeafVisitor& visit) {
  const bool has_nulls = values.null_count() > 0;
  const Slots valid = has_nulls ? without_nulls(values, above, depth.definition) : Slots();
  const Slots& slots = has_nulls ? valid : above;
  if (field.nullable()) {
    ++depth.definition;
  } else if (slots.rows.size() < above.rows.size()) {
    return invalid("'{}' is required, but a row has no value for it", field.name());
  }

  if (values.type_id() == arrow::Type::STRUCT) {
    const auto& structs = static_cast<const arrow::StructArray&>(values);
    for (int index = 0; index < structs.num_fields(); ++index) {
      TRY(descend(*field.type()->field(index), *structs.field(index), slots, depth, visit));
    }
    return {};
  }
  if (values.type_id() == arrow::Type::LIST || values.type_id() == arrow::Type::MAP) {
    const auto& lists = static_cast<const arrow::ListArray&>(values);
    const std::int32_t first = lists.length() == 0 ? 0 : lists.value_offset(0);
    const std::int32_t end = lists.length() == 0 ? 0 : lists.value_offset(lists.length());
    const Slots items = items_of(lists, slots, depth);
    ++depth.definition;
    ++depth.repetition;
    return descend(*field.type()->field(0), *lists.values()->Slice(first, end - first), items, depth, visit);
  }
  visit(values, slots);
  return {};
}

}  // namespace

Result<void> shred(const arrow::RecordBatch& rows, const LeafVisitor& visit) {
  Slots slots{.definition = std::vector(rows.num_rows(), Slots::kPresent),
              .rows = std::vector<std::int32_t>(rows.num_rows())};
  std::ranges::iota(slots.rows, 0);
  for (int index = 0; index < rows.num_columns(); ++index) {
    TRY(descend(*rows.schema()->field(index), *rows.column(index), slots, {}, visit));
  }
  return {};
}

}  // namespace freshet::table::encoder
