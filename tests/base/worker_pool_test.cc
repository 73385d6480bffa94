#include "base/worker_pool.h"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <latch>

namespace sluice {
namespace {

ptrdiff_t ThreadsOfProcess() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(WorkerPoolTest, RunsEveryTaskBeforeItIsDestroyed) {
  std::atomic<int> count = 0;
  {
    WorkerPool pool(2);
    for (int i = 0; i < 1000; ++i) pool.Run([&] { pool.Run([&] { ++count; }); });
  }
  EXPECT_EQ(count, 1000);
}

TEST(WorkerPoolTest, ATaskThatNeverYieldsStarvesNobody) {
  std::latch both(2);
  std::atomic<int> count = 0;
  {
    WorkerPool pool(1);
    for (int i = 0; i < 2; ++i) pool.Run([&] { both.arrive_and_wait(), ++count; });
  }
  EXPECT_EQ(count, 2);
}

TEST(WorkerPoolTest, BlockedTasksMakeRoomAndTheirThreadsEnd) {
  constexpr int kTasks = 50;
  const WorkerPool::Blocking harmless;
  WorkerPool pool(1);
  // It may count threads of an earlier pool that are about to end.
  const ptrdiff_t before = ThreadsOfProcess();
  const auto started = std::make_shared<std::latch>(kTasks + 1);
  for (int i = 0; i < kTasks; ++i) {
    pool.Run([started] {
      const WorkerPool::Blocking outer;
      const WorkerPool::Blocking inner;
      started->arrive_and_wait();
    });
  }
  started->arrive_and_wait();
  while (ThreadsOfProcess() > before + 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_LE(ThreadsOfProcess(), before + 1);
}

TEST(WorkerPoolTest, ATaskIsAskedToYieldOnceAnotherWaits) {
  EXPECT_FALSE(WorkerPool::ShouldYield());
  WorkerPool pool(1);
  pool.Run([&] {
    pool.Run([] {});
    while (!WorkerPool::ShouldYield()) std::this_thread::yield();
  });
}

}  // namespace
}  // namespace sluice
