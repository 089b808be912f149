#include "io/parquet/cursor.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "core/check.hpp"
#include "core/text.hpp"
#include "io/parquet/batches.hpp"

namespace rowflock::io::parquet {
namespace {

/// How many of these levels come before the next row.
Index until_next_row(std::span<const std::int16_t> repetitions) {
  std::int16_t least = 1;
#pragma omp simd reduction(min : least)
  for (std::size_t i = 0; i < repetitions.size(); ++i) least = std::min(least, repetitions[i]);
  return least > 0 ? std::ssize(repetitions)
                   : std::ranges::find(repetitions, 0) - repetitions.begin();
}

}  // namespace

Cursor::Cursor(const File& file, Index column) : file_(file), column_(column) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

void Cursor::rest() {
  batches_.reset();
  row_ = group_end_ = -1;
}

bool Cursor::has_levels() {
  if (level_ < batches_->n_levels) return true;
  level_ = value_ = 0;
  return batches_->next();
}

void Cursor::seek(Index row) {
  if (row != row_ || row >= group_end_) {
    const int group = file_.groups().owner(row);
    const Range rows = file_.groups().of(group);
    // Where all lists are whole, a row's place follows from its number.
    const Index levels = column().is_list ? width_.value_or(0) : 1;
    const bool is_regular = count_levels(file_, group, column_) == rows.size() * levels;
    batches_ = Batches::open(file_, group, column_, is_regular ? (row - rows.begin) * levels : 0);
    level_ = value_ = 0;
    group_end_ = rows.end;
    while (has_levels() && batches_->to_skip > 0) {
      const Index count = std::min(batches_->to_skip, batches_->n_levels - level_);
      take(count, nullptr);
      batches_->to_skip -= count;
    }
    for (row_ = is_regular ? row : rows.begin; row_ < row && has_levels(); ++row_)
      take_list(0, nullptr);
  }
  if (!has_levels())
    refuse("{} is damaged: the column {} ends before row {}", file_.path(), excerpt(column().name),
           row);
}

void Cursor::put_gap(Destination& to) const {
  if (!to.allows_nulls) {
    refuse(
        "{}: row {} (counting from 0) has a null in {}; `missing = drop` leaves such rows out, and "
        "`missing = mean` fills the gaps",
        file_.path(), row_, excerpt(column().name));
  }
  const auto put = [&](auto gap) {
    std::memcpy(to.place, &gap, std::min<Index>(sizeof gap, size_of(to.element)));
  };
  to.element == Element::float64   ? put(double{NAN})
  : to.element == Element::float32 ? put(NAN)
                                   : put(static_cast<_Float16>(NAN));
  to.place += to.step;
}

void Cursor::take(Index count, Destination* to) {
  const Batches& batch = *batches_;
  for (const Index end = level_ + count; level_ < end;) {
    Index run = batch.has_nulls() ? 0 : end - level_;
    while (level_ + run < end && batch.definitions[level_ + run] == batch.defined) ++run;
    if (to != nullptr && run == 0) put_gap(*to);
    if (to != nullptr && run > 0)
      batch.put({value_, value_ + run}, to->element,
                std::exchange(to->place, to->place + run * to->step), to->step);
    value_ += run;
    level_ += std::max<Index>(run, 1);
    row_ += column().is_list || to == nullptr ? 0 : std::max<Index>(run, 1);
  }
}

Index Cursor::take_list(Index most, Destination* to) {
  if (batches_->definitions[level_] < batches_->in_list) {
    ++level_;
    return 0;
  }
  Index length = 0;
  while (has_levels() && (length == 0 || batches_->repetitions[level_] != 0)) {
    const Index left = batches_->n_levels - level_;
    const Index wanted = length < most ? std::min(left, most - length) : left;
    const Index count =
        1 + until_next_row(std::span(batches_->repetitions).subspan(level_ + 1, wanted - 1));
    take(count, length < most ? to : nullptr);
    length += count;
  }
  return length;
}

Index Cursor::width() try {
  if (!column().is_list) return 1;
  Index length = width_.value_or(0);
  for (Index row = 0; !width_ && length == 0 && row < file_.rows(); row_ = ++row) {
    seek(row);
    length = take_list(0, nullptr);
  }
  return *(width_ = length);
} catch (const std::exception&) {
  file_.refuse_as_damaged();
}

void Cursor::read_numbers(Range rows, Element element, bool allows_nulls, std::byte* out,
                          Index stride) try {
  const Index expected = width();
  for (Index row = rows.begin; row < rows.end; row = row_) {
    seek(row);
    Destination to{element, allows_nulls, out + (row - rows.begin) * stride,
                   column().is_list ? size_of(element) : stride};
    if (!column().is_list) {
      take(std::min({rows.end - row, group_end_ - row, batches_->n_levels - level_}), &to);
      continue;
    }
    const bool starts_row = batches_->repetitions[level_] == 0;
    const Index length = take_list(expected, &to);
    for (Index j = 0; length == 0 && j < expected; ++j) put_gap(to);
    if (!starts_row || (length != expected && length != 0)) {
      refuse("{}: row {} (counting from 0) has {} values in {}, and the first has {}", file_.path(),
             row, length, excerpt(column().name), expected);
    }
    ++row_;
  }
} catch (const std::exception&) {
  file_.refuse_as_damaged();
}

RowIds Cursor::read_ids(Range rows, const std::function<void(Index)>& on_null) try {
  using enum Column::Kind;
  if (column().is_list || column().kind == other)
    refuse("{}: the column {} holds neither numbers nor text", file_.path(),
           excerpt(column().name));
  const bool as_text =
      column().kind == text || column().kind == real || column().id_type == IdType::uint64;
  std::vector<std::string> texts(as_text ? rows.size() : 0);
  Buffer<Index> numbers(as_text ? 0 : rows.size(), -1);
  for (Index row = rows.begin; row < rows.end; row_ = ++row) {
    seek(row);
    if (batches_->definitions[level_++] != batches_->defined) {
      if (!on_null)
        refuse("{}: row {} (counting from 0) has a null in {}", file_.path(), row,
               excerpt(column().name));
      on_null(row);
    } else if (as_text) {
      texts[row - rows.begin] = batches_->text(value_++);
    } else {
      numbers[row - rows.begin] = batches_->integer(value_++);
    }
  }
  return as_text ? RowIds(std::move(texts)) : RowIds(std::move(numbers));
} catch (const std::exception&) {
  file_.refuse_as_damaged();
}

RowIds Cursor::read_row_ids(Range rows, bool allows_nulls) {
  return allows_nulls ? read_ids(rows, [](Index /*row*/) {}) : read_ids(rows);
}

}  // namespace rowflock::io::parquet
