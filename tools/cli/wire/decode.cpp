// kwire decode: files of frames. Captures are handed on.
#include <algorithm>
#include <optional>
#include <string>

#include <kwire/protocol/frame_reader.hpp>

#include "capture/capture.hpp"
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
    if (options.is_pasted) pasted_.emplace(file_);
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
    if (pasted_) return " (a frame starts with its 4-byte size)";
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
    responses.finish_frame(response ? printer.print(*frame, *response, context) : response.error(),
                           printer);
  }
}

/// Prints each response after its request. `responses` may be null.
void decode_conversation(frame_file& requests, frame_file* responses, frame_printer& printer) {
  conversation talk(printer);
  const auto print_response_if = [&](auto is_due) {
    const auto frame = responses != nullptr ? responses->peek() : std::nullopt;
    if (!frame || !is_due(*frame)) return false;
    responses->finish_frame(talk.on_response(*frame), printer);
    return true;
  };

  while (const auto request = requests.peek()) {
    // The last SASL token may get no answer, which shows only in the request after it.
    if (talk.awaits_sasl_token())
      print_response_if([&](bytes_view frame) { return !conversation::answers(frame, *request); });
    requests.finish_frame(talk.on_request(*request), printer);
    while (talk.waiting() > 0 &&
           print_response_if([&](bytes_view frame) { return talk.awaits(frame); })) {
    }
  }
  while (print_response_if([](bytes_view /*frame*/) { return true; })) {
  }
}

}  // namespace

void run_decode(const decode_options& options, console& screen) {
  std::optional<api_choice> response_of;
  if (options.response_of) {
    response_of = parse_api_choice(*options.response_of);
    if (!response_of->version) throw usage_failure("--response needs API:VERSION, as in Fetch:12");
  }
  if (options.file == "-" && options.responses == "-")
    throw usage_failure("only one of the two files can be standard input");

  frame_printer printer(screen.out, options.expands, options.bounds);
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

}  // namespace kwire::cli
