// kwire decode: files of frames. Captures are handed on.
#include <algorithm>
#include <csignal>
#include <optional>
#include <string>

#include <sys/stat.h>
#include <unistd.h>

#include <kwire/protocol/frame_reader.hpp>

#include "capture/capture.hpp"
#include "capture/summary.hpp"
#include "commands.hpp"
#include "common/source.hpp"
#include "wire/conversation.hpp"
#include "wire/pasted.hpp"

namespace kwire::cli {

namespace {

/// The frames of one input, with a look at the next before it is taken.
class frame_file {
 public:
  frame_file(const std::string& path, const decode_options& options, console& screen)
      : file_(path, screen), frames_(options.bounds), screen_(screen) {
    if (options.is_pasted) pasted_.emplace(file_, options.request_body || options.response_body);
  }

  [[nodiscard]] source& bytes() { return pasted_ ? static_cast<source&>(*pasted_) : file_; }

  /// Nothing at the end.
  std::optional<bytes_view> peek() {
    while (!current_) {
      start_ = frames_.position();
      const auto frame = frames_.next();
      if (!frame) throw data_failure(place() + frame.error().message() + advice());
      current_ = *frame;
      if (!current_ && !read_more()) break;
    }
    return current_;
  }

  /// Zeros would pass for Produce v0, from a client that has no name and sends no topic.
  void refuse_zeros() {
    const std::optional<bytes_view> first = peek();
    if (!first || first->find_first_not_of('\0') != bytes_view::npos) return;
    constexpr std::size_t empty_produce_size = 20;
    if (first->size() == empty_produce_size) return;
    throw data_failure(place() + "this is not Kafka's protocol: there are only zeros where a " +
                       "request should be");
  }

  /// Moves on, unless the outcome of printing the frame is an error.
  void finish_frame(const result<>& printed, frame_printer& printer) {
    if (!printed)
      throw data_failure(place() +
                         printed.error().shifted_by(start_ + frame_prefix_size).message());
    if (const auto fault = printer.take_fault()) screen_.fault(place() + "in records: " + *fault);
    current_.reset();
    ++number_;
  }

 private:
  bool read_more() {
    const std::string_view piece = bytes().peek();
    frames_.feed(piece);
    bytes().consume(piece.size());
    if (!piece.empty()) return true;
    if (pasted_ && pasted_->take_skipped_answers()) {
      screen_.note(file_.name() + ": the indented lines are the other direction, and were left " +
                   "out; to read them, save them alone as RESPONSES");
    }
    if (const result<> ended = frames_.finish(); !ended)
      throw data_failure(place() + ended.error().message() + advice());
    return false;
  }

  [[nodiscard]] std::string place() const {
    return file_.name() + ": frame " + std::to_string(number_) + ": ";
  }

  /// For a first frame with a wrong size.
  [[nodiscard]] std::string advice() const {
    if (start_ != 0) return "";
    if (pasted_)
      return " (a frame starts with its 4-byte size); for a body alone, add --request-body or "
             "--response-body";
    const std::string_view start = frames_.unread().substr(0, frame_prefix_size);
    const auto is_text = [](char symbol) {
      return symbol == '\n' || (symbol >= ' ' && symbol <= '~');
    };
    return std::all_of(start.begin(), start.end(), is_text) ? " (for pasted text, add --hex)" : "";
  }

  file_source file_;
  std::optional<pasted_source> pasted_;
  frame_reader frames_;
  console& screen_;
  std::optional<bytes_view> current_;
  std::uint64_t start_ = 0;
  std::uint64_t number_ = 1;
};

void decode_responses(frame_file& responses, api_key key, api_version version,
                      frame_printer& printer) {
  frame_context context;
  while (const auto frame = responses.peek()) {
    const auto response = parse_response(*frame, key, version);
    responses.finish_frame(
        response ? printer.print({*frame}, *response, context, nullptr) : response.error(),
        printer);
  }
}

/// Prints each response after its request. `responses` may be null.
void decode_conversation(frame_file& requests, frame_file* responses, frame_printer& printer) {
  conversation talk(printer);
  const auto print_response_if = [&](auto is_due) {
    const auto frame = responses != nullptr ? responses->peek() : std::nullopt;
    if (!frame || !is_due(*frame)) return false;
    responses->finish_frame(talk.on_response({*frame}), printer);
    return true;
  };

  while (const auto request = requests.peek()) {
    // The last SASL token may get no answer, which shows only in the request after it.
    if (talk.awaits_sasl_token())
      print_response_if([&](bytes_view frame) { return !conversation::answers(frame, *request); });
    requests.finish_frame(talk.on_request({*request}), printer);
    while (talk.waiting() > 0 &&
           print_response_if([&](bytes_view frame) { return talk.awaits(frame); })) {
    }
  }
  while (print_response_if([](bytes_view /*frame*/) { return true; })) {
  }
}

api_choice parse_api_and_version(const std::string& flag, const std::string& text) {
  const api_choice api = parse_api_choice(text);
  if (!api.version) throw usage_failure(flag + " needs API:VERSION, as in Fetch:12");
  return api;
}

void decode_lone_body(const decode_options& options, frame_printer& printer, console& screen) {
  const direction way = options.request_body ? direction::request : direction::response;
  const std::string& text = options.request_body ? *options.request_body : *options.response_body;
  const auto [key, version] =
      parse_api_and_version(std::string("--") + name_of(way) + "-body", text);
  if (!is_known(key, *version))
    throw usage_failure(text + " is not known to this release; kwire describe lists the versions");

  frame_file input(options.file, options, screen);
  source& file = input.bytes();
  byte_buffer body;
  for (std::string_view piece; !(piece = file.peek()).empty(); file.consume(piece.size())) {
    if (body.size() + piece.size() > options.bounds.max_frame_size)
      throw data_failure(file.name() + ": the body is longer than --max-frame-size");
    body.append(piece);
  }
  if (const result<> printed = printer.print_body(body.view(), way, key, *version); !printed)
    throw data_failure(file.name() + ": " + printed.error().message());
  if (const auto fault = printer.take_fault())
    screen.fault(file.name() + ": in records: " + *fault);
}

void decode_input(const decode_options& options, frame_printer& printer, console& screen) {
  if (options.request_body || options.response_body)
    return decode_lone_body(options, printer, screen);
  std::optional<api_choice> response_of;
  if (options.response_of) response_of = parse_api_and_version("--response", *options.response_of);
  if (options.file == "-" && options.responses == "-")
    throw usage_failure("only one of the two files can be standard input");

  frame_file input(options.file, options, screen);
  if (!options.is_pasted && is_capture(input.bytes())) {
    if (response_of || !options.responses.empty())
      throw usage_failure("a capture has both directions: leave out RESPONSES and --response");
    return decode_capture(input.bytes(), options, printer, screen);
  }
  if (response_of) return decode_responses(input, response_of->key, *response_of->version, printer);

  input.refuse_zeros();
  std::optional<frame_file> responses;
  if (!options.responses.empty()) responses.emplace(options.responses, options, screen);
  decode_conversation(input, responses ? &*responses : nullptr, printer);
}

/// Ctrl-C goes to all of a pipeline. It ends tcpdump, and so the input, whose summary is what the
/// user is waiting for. A second one ends this command too.
void outlive_first_interrupt() {
  struct stat input = {};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode)) return;
  struct sigaction once = {};
  once.sa_handler = [](int /*signal*/) {};
  once.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &once, nullptr);
}

}  // namespace

void run_decode(const decode_options& options, console& screen) {
  traffic_summary summary;
  frame_printer::counter count;
  if (options.summarises) {
    count = [&](const seen_frame& seen, const frame_context& context) {
      summary.add(seen, context);
    };
    if (options.file == "-") outlive_first_interrupt();
  }
  frame_printer printer(screen.out, options.expands, options.bounds, frame_filter(options), count);
  const auto conclude = [&] {
    if (options.summarises) summary.print(screen, options.as_json, printer.names());
    if (const std::uint64_t frames = printer.unjudged_frames(); frames > 0) {
      screen.note("left out " + std::to_string(frames) +
                  " frames that are malformed, cut in their header, or answer no captured request");
    }
  };
  try {
    decode_input(options, printer, screen);
  } catch (const data_failure&) {
    conclude();  // What came before the fault still counts.
    throw;
  }
  conclude();
  if (printer.has_filtered_out_all()) screen.note("no frame passes the filters");
}

}  // namespace kwire::cli
