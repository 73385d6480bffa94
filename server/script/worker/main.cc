// The script worker: runs JavaScript for the server that started it, as protocol.h describes.

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <latch>
#include <optional>
#include <string>
#include <thread>

#include "script/protocol.h"
#include "script/worker/confinement.h"
#include "script/worker/scope.h"
#include "script/worker/system_zones.h"

namespace sluice::script {
namespace {

// Moves all the bytes with `transfer`, or exits, because the server has gone.
template <typename Transfer, typename Byte>
void All(Transfer transfer, Byte* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(transfer(kChannel, bytes + done, size - done));
    if (count <= 0) _exit(0);
    done += count;
  }
}

class Worker {
 public:
  explicit Worker(Board& board) : board_(board) { NewScope(); }

  [[noreturn]] void Serve(bool confined) {
    Answer(confined ? Type::kReady : Type::kWrong, "the kernel refused its seccomp filter");
    for (std::string text;;) {
      Send();
      if (!confined) _exit(1);
      Header request{};
      All(read, reinterpret_cast<char*>(&request), sizeof request);
      text.resize(request.size);
      All(read, text.data(), text.size());
      Handle(request, text);
    }
  }

 private:
  static constexpr size_t kMaxMessageBytes = 2000;

  void NewScope() {
    scope_.emplace(group_, [this](std::string_view line) {
      if (logs_++ < kMaxLogs) Answer(Type::kLog, line);
    });
  }

  void Handle(const Header& request, const std::string& text) {
    NextTicket();
    switch (request.type) {
      case Type::kCheck:
        if (const std::optional<size_t> offset = scope_->FindSyntaxError(text)) {
          return Answer(Type::kWrong, std::to_string(*offset).append(" ").append(scope_->text()));
        }
        return Answer(Type::kReady);
      case Type::kOpen:
        code_ = text;
        max_depth_ = request.number;
        return;
      case Type::kParams:
        return scope_->Start(code_, text, max_depth_) ? Answer(Type::kReady)
                                                      : Answer(Type::kWrong, scope_->text());
      case Type::kClose:
        // Now, so that the next call doesn't wait for it.
        return NewScope();
      default:
        return RunBatch(request, text);
    }
  }

  void RunBatch(const Header& request, const std::string& batch) {
    const std::optional<size_t> count = scope_->Load(batch, request.number);
    if (!count) _exit(1);
    for (size_t i = 0; i < *count; ++i) {
      NextTicket();
      if (request.type == Type::kEach) {
        const bool ok = scope_->Each();
        Answer(ok ? Type::kResult : Type::kError, scope_->text());
      } else {
        const Type verdict = scope_->Filter();
        Answer(verdict, verdict == Type::kError ? scope_->text() : "");
      }
    }
  }

  void NextTicket() { board_.ticket.store(++tickets_, std::memory_order_relaxed); }

  // Answers wait on the board, where the server finds them if a later record gets this process
  // killed.
  void Answer(Type type, std::string_view text = "") {
    if (type != Type::kLog) logs_ = 0;
    if (type != Type::kResult) text = text.substr(0, kMaxMessageBytes);
    const Header header{type, static_cast<uint32_t>(text.size()), answers_++};
    const size_t size = sizeof header + text.size();
    if (board_.unsent_size + size > board_.unsent.size()) {
      Send();
      if (size > board_.unsent.size()) {
        All(write, reinterpret_cast<const char*>(&header), sizeof header);
        All(write, text.data(), text.size());
      }
      NextTicket();
      if (size > board_.unsent.size()) return;
    }
    char* end = board_.unsent.data() + board_.unsent_size;
    std::memcpy(end, &header, sizeof header);
    text.copy(end + sizeof header, text.size());
    board_.unsent_size.store(board_.unsent_size + size, std::memory_order_release);
  }

  void Send() {
    board_.ticket = 0;
    All(write, board_.unsent.data(), board_.unsent_size);
    board_.unsent_size = 0;
  }

  Board& board_;
  JSContextGroupRef group_ = JSContextGroupCreate();
  std::optional<Scope> scope_;
  std::string code_;
  uint64_t max_depth_ = 0;
  uint64_t tickets_ = 0;
  uint64_t answers_ = 0;
  // Since the last answer of another type.
  size_t logs_ = 0;
};

int Main(const char* memory_limit) {
  void* board = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, kBoardFile, 0);
  if (board == MAP_FAILED || memory_limit == nullptr) return 2;
  close(kBoardFile);
  // A dump would hold records.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far.
  setenv("TZ", "UTC", 1);
  // The collector paces itself by this.
  setenv("JSC_forceRAMSize", memory_limit, 1);
  // NOLINTEND(concurrency-mt-unsafe)
  if (!UseSystemZones()) return 2;

  // The server's end closes when it dies, however busy a script keeps this process.
  std::latch has_started(1);
  std::thread([&has_started] {
    has_started.count_down();
    pollfd channel{.fd = kChannel, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&channel, 1, -1));
    _exit(0);
  }).detach();
  // Starting a thread takes system calls that the confinement may refuse.
  has_started.wait();
  Worker worker(*static_cast<Board*>(board));
  worker.Serve(Confine());
}

}  // namespace
}  // namespace sluice::script

int main(int /*argc*/, char** argv) { return sluice::script::Main(argv[1]); }
