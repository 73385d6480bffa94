#include "workloads.h"

#include <google/protobuf/arena.h>
#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "sluice/messages.h"

namespace bench {
namespace {

namespace pb = google::protobuf;

constexpr int64_t kCustomers = 10'000;

class Maker {
 public:
  Order NewOrder(bool large) {
    constexpr std::array kCities = {"Oslo", "Pune", "Lyon", "São Paulo", "Kraków", "Austin"};
    Order order;
    order.set_id(random_() >> 2);
    // A few have no customer.
    order.set_customer_id(1 + Below(kCustomers + kCustomers / 20));
    order.set_status(static_cast<Status>(1 + Below(3)));
    order.mutable_created()->set_seconds(1'767'225'600 + Below(int64_t{365} * 86'400));
    order.set_email(absl::StrCat(Word(6), "@example.com"));
    order.mutable_address()->set_city(kCities[Below(kCities.size())]);
    order.mutable_address()->set_country(Word(2));
    order.set_weight(static_cast<double>(Below(5000)) / 100);
    for (int64_t left = large ? 20 + Below(30) : 1 + Below(4); left > 0; --left) {
      Line& line = *order.add_lines();
      line.set_sku(absl::StrCat("SKU-", Below(100'000)));
      line.set_qty(static_cast<int32_t>(1 + Below(5)));
      line.set_cents(100 + Below(9900));
      if (large) line.set_title(Word(20 + Below(40)));
    }
    order.set_total_cents(Below(40'000));
    for (int64_t left = Below(large ? 12 : 3); left > 0; --left) order.add_tags(Word(5));
    if (large) order.mutable_address()->set_street(Word(24));
    if (large) order.set_note(Word(100 + Below(300)));
    return order;
  }

  Customer NewCustomer(int64_t id) {
    Customer customer;
    customer.set_id(id);
    customer.set_name(Word(8 + Below(10)));
    customer.set_tier(Below(4) == 0 ? "pro" : "free");
    return customer;
  }

 private:
  int64_t Below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }

  std::string Word(int64_t size) {
    std::string word(size, ' ');
    for (char& letter : word) letter = static_cast<char>('a' + Below(26));
    return word;
  }

  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run has the same input.
};

template <typename Make>
Batches MakeBatches(size_t count, const std::string& name, Make make) {
  constexpr size_t kBatchBytes = size_t{512} * 1024;
  Batches batches;
  size_t bytes = kBatchBytes;
  for (size_t i = 0; i < count; ++i) {
    if (bytes >= kBatchBytes) {
      batches.emplace_back().set_name(name);
      bytes = 0;
    }
    bytes += sluice::client::AddMessage(make(i), batches.back());
  }
  return batches;
}

// As an element of field 1.
void Append(const pb::Message& message, std::string& list) {
  using Stream = pb::io::CodedOutputStream;
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  const size_t start = list.size();
  list.resize(start + 1 + Stream::VarintSize32(size) + size);
  list[start] = '\n';
  message.SerializeWithCachedSizesToArray(
      Stream::WriteVarint32ToArray(size, reinterpret_cast<uint8_t*>(&list[start + 1])));
}

// Parses each order into an arena that stays in the cache, and calls `take(order, arena, list)`.
template <typename Take>
std::vector<std::string> ForEachOrder(const Inputs& inputs, Take take) {
  std::vector<char> block(size_t{64} * 1024);
  pb::Arena arena(block.data(), block.size());
  std::vector<std::string> lists;
  for (const sluice::v1::Batch& batch : inputs.orders) {
    std::string& list = lists.emplace_back();
    for (const std::string& bytes : batch.messages().messages()) {
      Order& order = *pb::Arena::CreateMessage<Order>(&arena);
      if (!order.ParseFromString(bytes)) std::abort();
      take(order, arena, list);
      arena.Reset();
    }
  }
  return lists;
}

std::vector<std::string> Filter(const Inputs& inputs) {
  return ForEachOrder(inputs, [](const Order& order, pb::Arena& /*arena*/, std::string& list) {
    if (order.status() == STATUS_ACTIVE && order.total_cents() > 10'000) Append(order, list);
  });
}

std::vector<std::string> Reshape(const Inputs& inputs) {
  return ForEachOrder(inputs, [](const Order& order, pb::Arena& arena, std::string& list) {
    Invoice& invoice = *pb::Arena::CreateMessage<Invoice>(&arena);
    invoice.set_id(order.id());
    invoice.set_email(order.email());
    invoice.set_city(order.address().city());
    int64_t cents = 0;
    for (const Line& line : order.lines()) cents += line.qty() * line.cents();
    invoice.set_cents(cents);
    Append(invoice, list);
  });
}

std::vector<std::string> Join(const Inputs& inputs) {
  pb::Arena table;
  absl::flat_hash_map<int64_t, Customer*> customers;
  for (const sluice::v1::Batch& batch : inputs.customers) {
    for (const std::string& bytes : batch.messages().messages()) {
      auto* customer = pb::Arena::CreateMessage<Customer>(&table);
      if (!customer->ParseFromString(bytes)) std::abort();
      customers[customer->id()] = customer;
    }
  }
  return ForEachOrder(inputs, [&](Order& order, pb::Arena& /*arena*/, std::string& list) {
    const auto found = customers.find(order.customer_id());
    if (found == customers.end()) return;
    order.unsafe_arena_set_allocated_customer(found->second);
    Append(order, list);
  });
}

std::vector<std::string> Totals(const Inputs& inputs) {
  absl::flat_hash_map<int64_t, size_t> places;
  std::vector<Total> totals;
  ForEachOrder(inputs, [&](const Order& order, pb::Arena& /*arena*/, std::string& /*list*/) {
    const auto [place, is_new] = places.try_emplace(order.customer_id(), totals.size());
    if (is_new) totals.emplace_back().set_customer_id(order.customer_id());
    Total& total = totals[place->second];
    total.set_orders(total.orders() + 1);
    total.set_cents(total.cents() + order.total_cents());
  });
  std::vector<std::string> lists(1);
  for (const Total& total : totals) Append(total, lists.front());
  return lists;
}

}  // namespace

Inputs MakeInputs(size_t orders, bool large) {
  Maker maker;
  return {MakeBatches(orders, "", [&](size_t /*i*/) { return maker.NewOrder(large); }),
          MakeBatches(kCustomers, "customers",
                      [&](size_t i) { return maker.NewCustomer(static_cast<int64_t>(i) + 1); })};
}

std::span<const Workload> Workloads() {
  static const std::vector<Workload> workloads = {
      {"filter", R"(- filter: status == "STATUS_ACTIVE" && total_cents > 10000)",
       &Order::default_instance(), false, Filter},
      {"reshape",
       R"yaml(- map: {set: {city: address.city, cents: "sum(lines, l => l.qty * l.cents)"}, keep: "id, email, city, cents"})yaml",
       &Invoice::default_instance(), false, Reshape},
      {"join", "- join: {table: customers, key: customer_id, table_key: id, into: customer}",
       &Order::default_instance(), true, Join},
      {"total",
       "- aggregate: {by: customer_id, totals: {orders: count(), cents: sum(total_cents)}}",
       &Total::default_instance(), false, Totals},
  };
  return workloads;
}

}  // namespace bench
