// The pieces from which options are declared. Each pairs a shape with the code that reads it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "base/units.h"
#include "config/reading/node.h"
#include "config/reading/shape.h"

namespace freshet::config {

template <class T>
struct Reader {
  Shape shape;
  std::function<Result<T>(const Node&)> read;
};

// An option of an object that is read into a T.
template <class T>
struct Key {
  Option option;
  std::function<Result<void>(const Node&, T&)> assign;

  Key required() && {
    option.required = true;
    return std::move(*this);
  }
  // Sets the default, which is read as if the user had written it.
  Key otherwise(std::string yaml) && {
    option.fallback = std::move(yaml);
    return std::move(*this);
  }
};

// Both read text that is not blank, and `located` keeps its place. `label` is what the reference calls the value.
Reader<Located> located(const std::string& label);
Reader<std::string> words(const std::string& label = "text");
Reader<int> integer(int least, int most);
Reader<bool> boolean();
Reader<Duration> duration();
Reader<Bytes> size(Bytes least, Bytes most = 4096 * kGiB);
// The index of the choice.
Reader<std::size_t> one_of(std::vector<std::string> choices);

Result<void> expect(const Node& node, Node::Form form);
// Refuses unknown and missing keys, then calls `assign` for each option in its declared order.
Result<void> read_object(const Shape& shape, const Node& node,
                         const std::function<Result<void>(std::size_t, const Node&)>& assign);

// `convert` takes what `reader` gives, and returns a Result<T> or a T.
template <class T, class From>
Reader<T> then(Reader<From> reader, auto convert) {
  return {std::move(reader.shape),
          [read = std::move(reader.read), convert = std::move(convert)](const Node& node) -> Result<T> {
            TRY_ASSIGN(From value, read(node));
            return at<T>(node.place, convert(std::move(value)));
          }};
}

// The choices are in the order of the enum.
template <class Enum>
Reader<Enum> choice(std::vector<std::string> choices) {
  return then<Enum>(one_of(std::move(choices)), [](std::size_t index) { return static_cast<Enum>(index); });
}

// A scalar is taken as a list of one item.
template <class T>
Reader<std::vector<T>> list_of(Reader<T> item) {
  Shape list{.form = Shape::Form::list, .parts = {item.shape}};
  if (item.shape.form == Shape::Form::text) list = {.form = Shape::Form::any_of, .parts = {item.shape, list}};
  return {std::move(list), [read = std::move(item.read)](const Node& node) -> Result<std::vector<T>> {
            if (node.form != Node::Form::scalar) TRY(expect(node, Node::Form::list));
            std::vector<T> values;
            for (const Node& each : node.form == Node::Form::scalar ? std::span(&node, 1) : std::span(node.items)) {
              TRY_ASSIGN(values.emplace_back(), read(each));
            }
            return values;
          }};
}

// Gives the entries in the order in which they were written. Entry is Named, or Targeted to keep the place of each key.
template <template <class> class Entry, class T>
Reader<std::vector<Entry<T>>> map_of(Reader<T> item) {
  return {{.form = Shape::Form::map, .parts = {std::move(item.shape)}},
          [read = std::move(item.read)](const Node& node) -> Result<std::vector<Entry<T>>> {
            TRY(expect(node, Node::Form::map));
            std::vector<Entry<T>> entries;
            for (const Node& each : node.items) {
              TRY_ASSIGN(T value, read(each));
              if constexpr (std::is_same_v<Entry<T>, Named<T>>) {
                entries.push_back({each.key.text, std::move(value)});
              } else {
                entries.push_back({each.key, std::move(value)});
              }
            }
            return entries;
          }};
}

// Reads a map with `long_form`, and anything else with `short_form`.
template <class T>
Reader<T> short_or_long(Reader<T> short_form, Reader<T> long_form) {
  Shape shape{.form = Shape::Form::any_of, .parts = {std::move(short_form.shape), std::move(long_form.shape)}};
  return {std::move(shape), [brief = std::move(short_form.read), full = std::move(long_form.read)](const Node& node) {
            return node.form == Node::Form::map ? full(node) : brief(node);
          }};
}

// `store` is a member of T, or a function of the T and the value.
template <class T, class V>
Key<T> key(std::string name, Reader<V> reader, auto store, std::string doc) {
  return {{std::move(name), std::move(reader.shape), std::move(doc)},
          [read = std::move(reader.read), store](const Node& node, T& object) -> Result<void> {
            TRY_ASSIGN(V value, read(node));
            if constexpr (std::is_member_pointer_v<decltype(store)>) {
              object.*store = std::move(value);
            } else {
              store(object, std::move(value));
            }
            return {};
          }};
}

// A key that an object accepts and documents, but whose value other code reads.
template <class T>
Key<T> read_elsewhere(Option option) {
  return {std::move(option), [](const Node& /*node*/, T& /*object*/) { return Result<void>(); }};
}

template <class T>
Reader<T> object(std::string title, std::vector<Key<T>> keys) {
  Shape shape{.form = Shape::Form::object, .label = std::move(title)};
  for (Key<T>& each : keys) shape.options.push_back(std::move(each.option));
  return {shape, [shape, keys = std::move(keys)](const Node& node) -> Result<T> {
            T value{};
            TRY(read_object(shape, node,
                            [&](std::size_t index, const Node& item) { return keys[index].assign(item, value); }));
            return value;
          }};
}

}  // namespace freshet::config
