// The command line: every flag, and nothing else.

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdlib>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"
#include "base/allocator.h"
#include "base/machine.h"
#include "cli/commands.h"
#include "cli/files.h"

namespace sluice {
namespace {

// Adds flags, each with a variable such as SLUICE_MAX_RECORD.
class Flags {
 public:
  Flags(CLI::App& app, std::string group) : app_(app), group_(std::move(group)) {}

  template <typename T>
  CLI::Option* Add(const std::string& name, T& value, const std::string& help) {
    return Finish(app_.add_option(name, value, help));
  }

  CLI::Option* Switch(const std::string& name, bool& value, const std::string& help) {
    return Finish(app_.add_flag(name, value, help));
  }

  void File(const std::string& name, std::string& path, const std::string& help) {
    // An empty one is a shell variable that was not set, and must not turn a guard off.
    Add(name, path, help)->type_name("FILE")->check([](const std::string& text) {
      return text.empty() ? "the path is empty" : "";
    });
  }

  void Folders(const std::string& name, std::vector<std::string>& paths, const std::string& help) {
    Add(name, paths, help + "; repeatable")->type_name("DIR")->delimiter(',');
  }

  void Mode(const std::string& name, unsigned& mode, const std::string& help) {
    const auto parse = [&mode, name](const std::string& text) {
      const char* end = text.data() + text.size();
      if (text.empty() || text.size() > 4 ||
          std::from_chars(text.data(), end, mode, 8).ptr != end) {
        throw CLI::ValidationError(name, "write an octal mode such as 660");
      }
    };
    Finish(app_.add_option_function<std::string>(name, parse, help))
        ->type_name("MODE")
        ->default_str("600");
  }

  void Count(const std::string& name, size_t& value, size_t most, const std::string& help) {
    Add(name, value, help)
        ->check(CLI::Range(size_t{1}, most).description(""))
        ->type_name("N")
        ->capture_default_str();
  }

  void Size(const std::string& name, size_t& value, size_t most, const std::string& help,
            size_t least = 1) {
    Add(name, value, help)
        ->check(CLI::Range(least, most).description(""))
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        ->type_name("SIZE")
        ->default_str(FormatSize(value));
  }

  void Time(const std::string& name, absl::Duration& value, const std::string& help) {
    const auto parse = [&value, name](const std::string& text) {
      if (!absl::ParseDuration(text, &value) || value < absl::ZeroDuration()) {
        throw CLI::ValidationError(name, "write a time such as 500ms or 60s");
      }
    };
    Finish(app_.add_option_function<std::string>(name, parse, help))
        ->type_name("TIME")
        ->default_str(absl::FormatDuration(value));
  }

 private:
  CLI::Option* Finish(CLI::Option* option) {
    const std::string variable =
        "SLUICE_" +
        absl::StrReplaceAll(absl::AsciiStrToUpper(option->get_lnames().front()), {{"-", "_"}});
    return option->envname(variable)->group(group_);
  }

  CLI::App& app_;
  std::string group_;
};

void AddLimits(CLI::App& app, ServerOptions& server, const std::string& group) {
  Limits& limits = server.limits;
  limits.memory = AvailableMemory() / 4 * 3 / kMiB * kMiB;
  server.threads = AvailableCores();
  Flags flags(app, group);
  flags.Size("--max-record", limits.max_record, 512 * kMiB,
             "The size of a record, a message or a computed value");
  flags.Count("--max-depth", limits.max_depth, 1024, "How deep they may nest");
  flags.Size("--max-pipeline", limits.max_pipeline, 256 * kMiB, "The size of a pipeline's text");
  flags.Count("--max-steps", limits.max_steps, 1024, "The steps and tables of a pipeline");
  flags.Count("--max-expression-depth", limits.max_expression_depth, 1024,
              "How deep an expression may nest");
  flags.Count("--max-spread-names", limits.max_spread_names, 10'000'000,
              "The distinct names that a spread turns into fields");
  flags.Size("--call-memory", limits.call_memory, SIZE_MAX / 2,
             "What a call holds before it spills to disk");
  flags.Size("--memory", limits.memory, SIZE_MAX / 2, "What the server holds in all", 4 * kMiB);
  flags.Add("--spill-dir", limits.spill_dir, "Where to spill (default: the temporary folder)")
      ->type_name("DIR");
  flags.Size("--spill-limit", limits.spill_limit, SIZE_MAX / 2, "What all calls may have on disk");
  flags.Time("--script-timeout", limits.script_timeout, "A script's time for one record");
  flags.Size("--script-memory", limits.script_memory, SIZE_MAX / 2, "A script worker's memory");
  flags.Count("--script-workers", limits.script_workers, 4096, "Script workers at once");
  flags.Switch("--no-scripts", limits.no_scripts, "Refuse pipelines with JavaScript");
  flags.Count("--threads", server.threads, 1024, "The threads that one large call may use");
}

void AddConnection(CLI::App& app, Target& target, const std::string& help) {
  const std::string group = "Calling a server";
  app.add_option("--server", target.address, help)->type_name("ADDR")->group(group);
  Flags flags(app, group);
  flags.File("--token-file", target.token_file, "The token to send");
  flags.Switch("--tls", target.tls, "Use TLS, trusting the system's authorities");
  flags.File("--tls-ca", target.tls_ca, "Use TLS, trusting this authority");
  flags.File("--tls-client-cert", target.tls_cert, "The certificate to show");
  flags.File("--tls-client-key", target.tls_key, "Its key");
}

void AddTarget(CLI::App& app, Target& target) {
  AddConnection(app, target, "Call the server there, instead of an embedded one");
  const std::string group = "The embedded server";
  app.add_option("--config", target.embedded.config, "A folder with pipelines/, tables/ and types/")
      ->type_name("DIR")
      ->group(group);
  AddLimits(app, target.embedded, group);
}

void AddProtos(CLI::App& app, ProtoOptions& protos) {
  app.add_option("--proto", protos.files, "A .proto file or a descriptor set; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--proto-path", protos.paths, "A folder in which to find imports; repeatable")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR")
      ->allow_extra_args(false);
}

CLI::App* AddServe(CLI::App& parent, ServeOptions& options) {
  CLI::App& app = *parent.add_subcommand("serve", "Run the gRPC server");
  ServerOptions& server = options.server;
  server.listen = {kDefaultAddress};
  server.logs = true;
  Flags flags(app, "Options");
  flags.Add("--listen", server.listen, "host:port or unix:PATH; repeatable")
      ->type_name("ADDR")
      ->delimiter(',')
      ->default_str(kDefaultAddress);
  flags
      .Add("--config", server.config,
           "A folder with pipelines/, tables/ and types/, to load and follow")
      ->type_name("DIR");
  flags.Add("--metrics", server.metrics, "Serve Prometheus metrics there")->type_name("ADDR");
  flags.Time("--grace", options.grace, "How long data sets may take to finish after SIGTERM");

  Flags security(app, "Security");
  security.File("--tls-cert", server.tls.cert, "The server's certificate");
  security.File("--tls-key", server.tls.key, "Its key");
  security.File("--tls-client-ca", server.tls.client_ca,
                "Require callers' certificates from this authority");
  security.File("--token-file", server.token_file, "Require one of the tokens in it");
  security.Switch("--insecure", server.insecure,
                  "Allow an address that other machines can reach, without those");
  security.Mode("--socket-mode", server.socket_mode, "Who may use a Unix socket, such as 660");
  security.Switch("--named-only", server.limits.named_only,
                  "Run only the pipelines under --config");
  security.Folders("--read-files", server.read_files, "Let callers name files to read beneath it");
  security.Folders("--write-files", server.write_files, "The same for files to write");

  AddLimits(app, server, "Limits");
  Flags limits(app, "Limits");
  limits.Count("--max-calls", server.limits.max_calls, 1'000'000, "Calls at once");
  limits.Time("--stall-timeout", server.limits.stall_timeout,
              "How long a caller may leave results unread");
  return &app;
}

CLI::App* AddHealth(CLI::App& parent, Target& target) {
  CLI::App& app = *parent.add_subcommand("health", "Exit with 0 if a server is serving");
  AddConnection(app, target, "Default: $SLUICE_ADDRESS, $SLUICE_LISTEN, or the server's default");
  return &app;
}

CLI::App* AddPlayground(CLI::App& parent, PlaygroundOptions& options) {
  CLI::App& app =
      *parent.add_subcommand("playground", "Serve a local web page for trying pipelines");
  app.add_option("--listen", options.listen, "A loopback address")
      ->type_name("ADDR")
      ->capture_default_str();
  Flags(app, "Options").Time("--timeout", options.timeout, "How long one run may take");
  AddLimits(app, options.embedded, "Limits");
  return &app;
}

CLI::App* AddRun(CLI::App& parent, RunOptions& options) {
  CLI::App& app = *parent.add_subcommand("run", "Run a pipeline over files or standard input");
  app.add_option("PIPELINE", options.pipeline, "The pipeline's file")->required()->type_name("");
  app.add_option("INPUT", options.inputs, "Files of records (default: standard input)")
      ->type_name("");
  const auto add_repeated = [&](const std::string& name, std::vector<std::string>& values,
                                const std::string& form, const std::string& help) {
    app.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
  };
  add_repeated("--table", options.tables, "NAME=FILE", "A table that the pipeline needs");
  add_repeated("--param", options.params, "NAME=VALUE", "A parameter, of the type of its default");
  app.add_option("-o", options.main_output, "Write the results there (default: standard output)")
      ->type_name("FILE");
  add_repeated("--output", options.outputs, "NAME=FILE", "Where a named output goes");
  app.add_option("--input-format", options.input_format,
                 "JSON, CSV, one protobuf message in each file, or length-delimited ones (default: "
                 "csv for .csv and .tsv, messages for .pb and .binpb, else json)")
      ->check(CLI::IsMember({"json", "jsonl", "csv", "message", "messages"}))
      ->type_name("");
  app.add_option("--format", options.format,
                 "The format of the results (default: csv for .csv and .tsv, else jsonl)")
      ->check(CLI::IsMember({"jsonl", "json", "csv", "table", "messages"}))
      ->type_name("");
  app.add_option("--report", options.report, "Write the report there, as JSON")->type_name("FILE");
  app.add_flag("--named", options.named, "PIPELINE is the name of one that the server has loaded");
  app.add_option("--trace", options.trace, "Show the first records after each step")
      ->type_name("N");
  CLI::Option* state = app.add_option("--state", options.state,
                                      "Go on from this file if it exists, and save the state there")
                           ->type_name("FILE");
  app.add_flag("--flush", options.flush, "With --state: end the data set, and remove the file")
      ->needs(state);
  app.add_flag("--ledger", options.ledger, "Show the ledger even if standard error is no terminal");
  AddProtos(app, options.protos);
  AddTarget(app, options.target);
  app.add_flag("--in-place", options.in_place, "Have the server read and write the files itself")
      ->needs("--server")
      ->group("Calling a server");
  return &app;
}

CLI::App* AddCheck(CLI::App& parent, CheckOptions& options) {
  CLI::App& app = *parent.add_subcommand("check", "Validate pipelines, and show their plans");
  app.add_option("PIPELINE", options.pipelines, "Pipelines' files")->required()->type_name("");
  AddProtos(app, options.protos);
  AddTarget(app, options.target);
  return &app;
}

CLI::App* AddTest(CLI::App& parent, TestOptions& options) {
  CLI::App& app = *parent.add_subcommand("test", "Run files of cases");
  app.add_option("FILE", options.files, "Files of cases")->required()->type_name("");
  app.add_option("--batch-size", options.batch_size, "Records in each batch (default: all)")
      ->type_name("N");
  app.add_option("--encoding", options.encoding, "How records travel")
      ->check(CLI::IsMember({"json", "documents", "records", "structs"}))
      ->type_name("")
      ->capture_default_str();
  AddProtos(app, options.protos);
  AddTarget(app, options.target);
  return &app;
}

// This runs before the libraries' initializers, since gRPC's open descriptors.
[[gnu::used,
  gnu::section(".preinit_array")]] void (*const kBeforeLibraries)() = ReserveStandardStreams;

int Main(int argc, char** argv) {
  TuneAllocator();
  // Debian's abseil has it on, which makes every lock in gRPC update one shared graph.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Their complaints reach the user as statuses, and may quote what a caller sent.
  google::protobuf::SetLogHandler(nullptr);
  if (secure_getenv("GRPC_VERBOSITY") == nullptr)
    gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});

  CLI::App app("Sluice runs records through pipelines: fast, exact, and accounted for.", "sluice");
  app.set_version_flag("--version", "sluice " SLUICE_VERSION);
  app.require_subcommand(1);
  ServeOptions serve;
  RunOptions run;
  CheckOptions check;
  TestOptions test;
  Target health;
  PlaygroundOptions playground;
  int code = 0;
  AddServe(app, serve)->callback([&] { code = ServeCommand(serve); });
  AddRun(app, run)->callback([&] { code = RunCommand(run); });
  AddCheck(app, check)->callback([&] { code = CheckCommand(check); });
  AddTest(app, test)->callback([&] { code = TestCommand(test); });
  AddHealth(app, health)->callback([&] { code = HealthCommand(health); });
  AddPlayground(app, playground)->callback([&] { code = PlaygroundCommand(playground); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  return code;
}

}  // namespace
}  // namespace sluice

// CLI11 throws anything else only for a wrongly declared flag.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) { return sluice::Main(argc, argv); }
