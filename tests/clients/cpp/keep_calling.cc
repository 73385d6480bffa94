// See test_replicas.py.
#include <sluice/client.h>

#include <iostream>
#include <stop_token>
#include <string>
#include <syncstream>
#include <thread>
#include <vector>

int main() {
  const sluice::client::Client client;
  const auto keep_calling = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto response = client.Transform("- aggregate: {totals: {n: count()}}", "{} {}");
      std::osyncstream out(std::cout);
      if (response.ok()) {
        out << response->report().records_in() << "\n" << std::flush;
      } else {
        out << response.status().message() << "\n" << std::flush;
      }
    }
  };
  std::vector<std::jthread> callers(16);
  for (std::jthread& caller : callers) caller = std::jthread(keep_calling);
  std::cin.tie(nullptr);
  std::cin.get();
}
