#include "codec/json/node.h"

#include "base/text.h"

namespace freshet::codec::json {

Node::Node(ColumnBuilder& builder)
    : column(&builder),
      kind(builder.field().kind),
      typing(builder.field().typing),
      by_key(builder.children().size()),
      strangers(builder.children().size()) {
  children.reserve(builder.children().size());
  for (ColumnBuilder& child : builder.children()) {
    by_folded_name.emplace(fold_case(child.field().name), children.size());
    children.emplace_back(child);
    has_required |= child.field().required;
  }
}

const Node* Node::missing_child(std::int64_t row) const {
  for (const Node& child : children) {
    if (child.column->field().required && child.column->length() <= row) return &child;
  }
  return nullptr;
}

}  // namespace freshet::codec::json
