#include "engine/catalogue/config_folder.h"

#include <openssl/evp.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/compression.h"
#include "codec/file_name.h"
#include "engine/catalogue/job_types.h"
#include "engine/catalogue/type_checks.h"
#include "pipeline/proto_files.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// The files of types/ import each other, so that folder stands in a listing as if it were one file.
bool IsTypes(const fs::path& path) { return path.filename() == "types"; }

bool IsTable(const fs::path& path) {
  return !IsTypes(path) && path.parent_path().filename() == "tables";
}

std::string NameOf(const fs::path& path) { return Printable(FileName(path.native()).stem); }

bool HaveOneName(const fs::path& a, const fs::path& b) {
  return NameOf(a) == NameOf(b) && a.parent_path() == b.parent_path();
}

bool IsWanted(const fs::path& path) {
  // Editors' drafts and a ConfigMap's own folders start with a dot.
  if (path.filename().string().starts_with('.')) return false;
  if (IsTable(path)) return FileName(path.native()).is_text();
  const std::string type = path.extension();
  return type == ".json" || type == ".yaml" || type == ".yml";
}

std::string VersionOf(const std::array<unsigned char, EVP_MAX_MD_SIZE>& digest) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), 6});
}

// Passes the file to `take` piece by piece, and returns the start of its SHA-256.
absl::StatusOr<std::string> ReadPieces(const fs::path& path,
                                       absl::FunctionRef<absl::Status(std::string)> take) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  std::ifstream file(path, std::ios::binary);
  while (file) {
    std::string piece(256 * kKiB, '\0');
    piece.resize(file.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount());
    EVP_DigestUpdate(hash.get(), piece.data(), piece.size());
    RETURN_IF_ERROR(take(std::move(piece)));
  }
  if (!file.eof() || file.bad())
    return Failure(ProblemKind::kInput, absl::StrCat("can't read ", Printable(path.string())));
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return VersionOf(digest);
}

absl::StatusOr<Versioned<Plan>> LoadPlan(const fs::path& path, Engine& engine) {
  std::string text;
  ASSIGN_OR_RETURN(std::string version, ReadPieces(path, [&](const std::string& piece) {
                     text += piece;
                     return text.size() > engine.limits().max_pipeline
                                ? PipelineTooLarge(engine.limits())
                                : absl::OkStatus();
                   }));
  const Compiled compiled = engine.plans().FromSource(text, path.string());
  if (compiled.plan == nullptr) return Failure(compiled.problems.front());
  return Versioned<Plan>{compiled.plan, std::move(version)};
}

absl::StatusOr<Versioned<ServerTable>> LoadTable(const fs::path& path, Engine& engine) {
  const auto table = std::make_shared<ServerTable>(NameOf(path), path, engine);
  const std::unique_ptr<CompressionStream> packed = CompressionStream::Unpacking(path);
  const auto add = [&](std::string piece) { return table->Add(std::move(piece)); };
  ASSIGN_OR_RETURN(std::string version, ReadPieces(path, [&](std::string piece) {
                     if (piece.empty()) return absl::OkStatus();
                     return packed == nullptr ? add(std::move(piece)) : packed->Add(piece, add);
                   }));
  if (packed != nullptr) RETURN_IF_ERROR(packed->Add("", add));
  RETURN_IF_ERROR(table->Seal());
  return Versioned<ServerTable>{table, std::move(version)};
}

// Null types if the folder has no files.
absl::StatusOr<Versioned<TypeSet>> LoadTypes(const fs::path& folder, Engine& engine) {
  ASSIGN_OR_RETURN(const std::vector<std::string> files, FindProtoFiles(folder));
  ASSIGN_OR_RETURN(const std::string descriptors, ReadProtoFiles(files, {folder}));
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_Digest(descriptors.data(), descriptors.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  Versioned<TypeSet> types{nullptr, VersionOf(digest)};
  if (!files.empty()) {
    ASSIGN_OR_RETURN(types.value, engine.types().Get(descriptors));
  }
  return types;
}

// A pipeline that doesn't fit a table, or else the types. Without a pipeline, a table that is
// wrong.
struct Misfit {
  std::string pipeline;
  std::optional<std::string> table;
  absl::Status status;
};

// A server without types leaves them to its callers' descriptors.
std::optional<Misfit> CheckAgainstTypes(const Snapshot& snapshot, Engine& engine) {
  if (snapshot.types == nullptr) return std::nullopt;
  for (const auto& [name, plan] : snapshot.pipelines) {
    JobTypes types;
    if (const absl::Status found = types.Resolve({}, *plan.value, snapshot, engine.types());
        !found.ok())
      return Misfit{name, std::nullopt, found};
    std::shared_ptr<const EnumExpressions> unused;
    const std::vector<Problem> problems =
        plan.value->type_checks->Check(types, v1::ENCODING_UNSPECIFIED, unused);
    if (!problems.empty()) return Misfit{name, std::nullopt, Failure(problems.front())};
  }
  return std::nullopt;
}

// A table that takes options, and that no pipeline here has read, is tried without any. A caller's
// own pipeline may bring those that it needs, so only another fault counts, unless it did without
// them before.
std::optional<Misfit> CheckUnreadTables(const Snapshot& snapshot, const Snapshot& before) {
  for (const auto& [name, table] : snapshot.tables) {
    const auto old = before.tables.find(name);
    const bool has_old = old != before.tables.end();
    if (table.value->was_read() || (has_old && old->second.value == table.value)) continue;
    const ReadOptions none = ReadOptions::Of({}, name);
    const absl::Status read = table.value->Read(none).status();
    const bool may_need_options =
        ReadOptions::AreSuggestedBy(read) && !(has_old && old->second.value->Read(none).ok());
    if (!read.ok() && !may_need_options) return Misfit{"", name, read};
  }
  return std::nullopt;
}

// Reads the snapshot's tables as its pipelines do, and builds the indexes that those need with
// their default parameters, until one fails.
std::optional<Misfit> BuildIndexes(Snapshot& snapshot) {
  const Cancellation never;
  snapshot.indexes.clear();
  snapshot.readings.clear();
  for (const auto& [name, plan] : snapshot.pipelines) {
    Tables tables;
    for (const std::string& table : plan.value->outside_tables) {
      if (!snapshot.tables.contains(table)) continue;
      const auto rows = RowsOf(snapshot.tables.at(table).value, *plan.value);
      if (!rows.ok()) return Misfit{name, table, rows.status()};
      tables[table] = snapshot.readings.emplace_back(*rows);
    }
    std::vector<const PlannedStep*> steps = WithInnerSteps(plan.value->steps);
    for (const PlannedTable& derived : plan.value->tables) {
      for (const PlannedStep* step : WithInnerSteps(derived.steps)) steps.push_back(step);
    }
    for (const PlannedStep* step : steps) {
      const std::optional<StepTraits::Index>& wanted = step->traits.index;
      if (!wanted || !tables.contains(wanted->table)) continue;
      const IndexSpec spec = wanted->Bind(plan.value->defaults);
      const auto index = tables.at(wanted->table)->Index(spec, never);
      if (index.ok()) snapshot.indexes.push_back(*index);
      // Callers may always give other parameters.
      if (!index.ok() && spec.key.param_names.empty() && spec.agreed.param_names.empty())
        return Misfit{name, wanted->table, index.status()};
    }
  }
  return std::nullopt;
}

template <typename Map>
void Restore(const std::string& name, const Map& before, Map& now) {
  now.erase(name);
  if (before.contains(name)) now.insert(*before.find(name));
}

}  // namespace

void ConfigFolder::WithdrawMisfits(Snapshot& snapshot, std::vector<Change>& changes) {
  const std::shared_ptr<const Snapshot> before = engine_.catalogue().Current();
  const auto loaded = [&](const char* part, const std::string& name) {
    return std::ranges::find_if(changes, [&](const Change& change) {
      return !change.version.empty() && fs::path(change.path).parent_path() == folder_ / part &&
             NameOf(change.path) == name;
    });
  };
  const auto loaded_types = [&] {
    return std::ranges::find_if(changes, [](const Change& change) {
      return !change.version.empty() && IsTypes(change.path);
    });
  };
  while (true) {
    std::optional<Misfit> misfit = CheckAgainstTypes(snapshot, engine_);
    if (std::optional<Misfit> of_table = BuildIndexes(snapshot)) misfit = std::move(of_table);
    if (!misfit) misfit = CheckUnreadTables(snapshot, *before);
    if (!misfit) return;
    auto blamed = misfit->table ? loaded("tables", *misfit->table) : changes.end();
    if (blamed == changes.end()) blamed = loaded("pipelines", misfit->pipeline);
    if (blamed == changes.end() && !misfit->table) blamed = loaded_types();
    if (blamed == changes.end()) return;
    if (IsTypes(blamed->path)) {
      snapshot.types = before->types;
    } else if (IsTable(blamed->path)) {
      Restore(NameOf(blamed->path), before->tables, snapshot.tables);
    } else {
      Restore(misfit->pipeline, before->pipelines, snapshot.pipelines);
    }
    blamed->version.clear();
    blamed->status =
        misfit->pipeline.empty()
            ? misfit->status
            : WithLoggable(misfit->status, absl::StrCat("for the pipeline ", Code(misfit->pipeline),
                                                        ", ", LoggableMessage(misfit->status)));
    misfits_.emplace_back(blamed->path);
  }
}

ConfigFolder::Stamp ConfigFolder::StampOf(const fs::path& path) {
  if (IsTypes(path)) return StampOfTypes(path);
  struct stat status{};
  stat(path.c_str(), &status);
  return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

ConfigFolder::Stamp ConfigFolder::StampOfTypes(const fs::path& folder) {
  std::vector<std::pair<std::string, Stamp>> files;
  for (const std::string& file : FindProtoFiles(folder).value_or(std::vector<std::string>()))
    files.emplace_back(file, StampOf(file));
  return {absl::HashOf(files), 0, 0, 0};
}

absl::StatusOr<ConfigFolder::Listing> ConfigFolder::List() const {
  Listing listing;
  std::error_code absent;
  bool found = fs::is_directory(folder_ / "types", absent);
  if (found) listing[folder_ / "types"] = StampOf(folder_ / "types");
  for (const char* part : {"pipelines", "tables"}) {
    std::error_code error;
    fs::directory_iterator file(folder_ / part, error);
    if (error == std::errc::no_such_file_or_directory) continue;
    for (found = true; !error && file != fs::directory_iterator(); file.increment(error)) {
      if (IsWanted(file->path())) listing[file->path()] = StampOf(file->path());
    }
    if (error)
      return Failure(
          ProblemKind::kInput,
          absl::StrCat("can't read ", Printable((folder_ / part).string()), ": ", error.message()));
  }
  if (!found)
    return Failure(ProblemKind::kInput,
                   absl::StrCat(Printable(folder_.string()),
                                " has neither pipelines/ nor tables/ nor types/"));
  return listing;
}

absl::StatusOr<std::string> ConfigFolder::Load(const fs::path& path, const Listing& listing,
                                               Snapshot& snapshot) const {
  for (const auto& [other, stamp] : listing) {
    if (other != path && HaveOneName(other, path)) {
      return Failure(ProblemKind::kInput,
                     absl::StrCat(Printable(path.string()), " and ", Printable(other.string()),
                                  " have one name"));
    }
  }
  if (IsTypes(path)) {
    ASSIGN_OR_RETURN(const Versioned<TypeSet> types, LoadTypes(path, engine_));
    snapshot.types = types.value;
    return types.version;
  }
  if (IsTable(path)) {
    ASSIGN_OR_RETURN(const Versioned<ServerTable> table,
                     CatchOutOfMemory([&] { return LoadTable(path, engine_); }));
    return (snapshot.tables[NameOf(path)] = table).version;
  }
  ASSIGN_OR_RETURN(const Versioned<Plan> plan, LoadPlan(path, engine_));
  return (snapshot.pipelines[NameOf(path)] = plan).version;
}

std::vector<ConfigFolder::Change> ConfigFolder::Refresh() {
  const absl::StatusOr<Listing> listing = List();
  const bool was_readable = std::exchange(readable_, listing.ok());
  if (!listing.ok())
    return was_readable ? std::vector<Change>{{folder_, "", listing.status()}}
                        : std::vector<Change>();
  // If they differ, a swap of many files may have come in the middle.
  if (!first_ && listing != List()) return {};
  const Listing previous = std::exchange(previous_, *listing);

  Snapshot snapshot = *engine_.catalogue().Current();
  Listing tried = tried_;
  std::vector<Change> changes;
  for (const auto& [path, stamp] : tried_) {
    if (listing->contains(path) || previous.contains(path)) continue;
    changes.push_back({path});
    tried.erase(path);
    const auto same_name = [&path = path](const auto& other) {
      return HaveOneName(other.first, path);
    };
    std::erase_if(tried, same_name);
    if (std::ranges::any_of(*listing, same_name)) continue;
    if (IsTypes(path)) {
      snapshot.types = nullptr;
    } else {
      IsTable(path) ? snapshot.tables.erase(NameOf(path)) : snapshot.pipelines.erase(NameOf(path));
    }
  }
  for (const auto& [path, stamp] : *listing) {
    const auto has = [&path = path, &stamp = stamp](const Listing& some) {
      return some.contains(path) && some.at(path) == stamp;
    };
    if (has(tried) || !(first_ || has(previous))) continue;
    const absl::StatusOr<std::string> version = Load(path, *listing, snapshot);
    if (!first_ && StampOf(path) != stamp) return {};
    tried[path] = stamp;
    changes.push_back({path, version.value_or(""), version.status()});
  }
  if (changes.empty()) {
    first_ = false;
    return changes;
  }
  // What didn't fit the other files may fit them now.
  for (const fs::path& path : std::exchange(misfits_, {})) {
    if (!listing->contains(path) || std::ranges::count(changes, path.string(), &Change::path) > 0)
      continue;
    const absl::StatusOr<std::string> version = Load(path, *listing, snapshot);
    changes.push_back({path, version.value_or(""), version.status()});
  }
  WithdrawMisfits(snapshot, changes);
  for (Change& change : changes) {
    // A limit may have been passed only for a moment, so that file is tried again later.
    if (!first_ && ProblemOf(change.status).kind == ProblemKind::kLimit &&
        ++retries_ % kRetries != 0)
      tried.erase(change.path);
    change.status = absl::Status(change.status.code(), LoggableMessage(change.status));
  }
  first_ = false;
  tried_ = std::move(tried);
  engine_.catalogue().Publish(std::move(snapshot));
  return changes;
}

absl::Status ConfigFolder::Load() {
  for (const Change& change : Refresh()) {
    if (!change.status.ok()) return absl::InvalidArgumentError(change.status.message());
  }
  return absl::OkStatus();
}

}  // namespace sluice
