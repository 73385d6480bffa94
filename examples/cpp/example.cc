#include <sluice/client.h>

#include <iostream>

int main() {
  const sluice::client::Client client;
  const auto result = client.Transform("- filter: total > 100", R"({"total": 250} {"total": 40})");
  if (!result.ok()) {
    std::cerr << result.status().message() << "\n";
    return 1;
  }
  std::cout << sluice::client::JsonOf(*result);
}
