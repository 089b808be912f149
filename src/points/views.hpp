#pragma once

#include "points/blocks.hpp"
#include "points/stored_rows.hpp"

// Sources that show other sources differently, and copy nothing. Nothing here is collective.

namespace rowflock {

/// The listed rows. The list must outlive the view.
DensePointer only_rows(const DensePointer& source, std::span<const Local> rows);
DensePointer only_rows(const DensePointer& source, Range rows);
/// All but these rows, which ascend.
DensePointer without_rows(const DensePointer& source, std::span<const Index> dropped);
SparsePointer without_rows(const SparsePointer& source, std::span<const Index> dropped);

/// These columns, in this order.
DensePointer only_columns(const DensePointer& source, std::span<const Index> columns);
DensePointer only_columns(const DensePointer& source, Range columns);

/// The rows as `element`, which is float32 or float64, after `change` has altered each block.
DensePointer changed(const DensePointer& source, Element element,
                     std::function<void(Points&)> change = {});
/// `change(block, its first row)` must keep the entries where they are.
SparsePointer changed(const SparsePointer& source,
                      std::function<void(SparsePoints&, Index)> change);

/// One after another. There is at least one, and they agree in their columns and elements.
DensePointer joined(const std::vector<DensePointer>& parts);
SparsePointer joined(const std::vector<SparsePointer>& parts);

}  // namespace rowflock
