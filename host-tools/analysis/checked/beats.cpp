#include "host-tools/analysis/checked/beats.h"

#include <algorithm>

#include <fmt/core.h>

#include "host-tools/trace/arguments.h"

namespace analysis {
namespace {

constexpr uint64_t HANDLERS = uint64_t{1} << 32;
constexpr std::string_view LOCAL = "the local ";

const char* lock_verb(const Step& step) {
    if (step.kind == LockKind::pthread_cond && step.action != Action::contend)
        return step.action == Action::release ? "signals" : "returns from";
    if (step.kind == LockKind::sem && step.action == Action::release)
        return "posts";
    return step.action == Action::contend   ? "waits for"
           : step.action == Action::release ? "releases"
           : step.action == Action::letgo   ? "lets go of"
           : step.action == Action::retake  ? "retakes"
           : step.shared                    ? "shares"
                                            : "takes";
}

std::string request_text(const trace::Event& event) {
    const std::string operation = text_field(event, "OP");
    return operation == "flush"
               ? "flushes the disk"
               : fmt::format("{}s sector {}", operation, number_field(event, "BLOCK"));
}

} // namespace

void Beats::on_step(const Step& step, const Act& act) {
    int& handlers = handlers_running_[step.event->cpu];
    handlers += step.action == Action::interrupt_enter ? 1 : 0;
    const uint64_t actor = handlers > 0 ? HANDLERS + step.event->cpu : step.thread();
    handlers -= step.action == Action::interrupt_exit ? 1 : 0;
    names_.try_emplace(actor, actor >= HANDLERS ? fmt::format("interrupt/{}", step.event->cpu)
                                                : step.event->thread->name);
    take(step, act, actor);
}

void Beats::take(const Step& step, const Act& act, uint64_t actor) {
    const auto add = [&](Beat::Kind kind, uint64_t object, std::string text = "") {
        const bool writes = kind != Beat::Kind::access ||
                            (act.is_access() ? act.writes() : step.action == Action::write);
        all_.push_back({kind, actor, object, writes, *step.event, std::move(text)});
    };
    // What the kernel does for a thread that blocks belongs to the call that blocked.
    const auto put_down_to_call = [&] {
        all_.back().is_kernels = true;
        if (const auto call = calls_.find(all_.back().actor); call != calls_.end())
            all_.back().call = call->second;
    };
    if (act.is_access()) {
        add(Beat::Kind::access, act.address);
        note_local(act);
        calls_.erase(actor);
    } else if (step.action == Action::read || step.action == Action::write) {
        add(Beat::Kind::access, step.address);
        name_object(step);
        calls_.erase(actor);
    } else if (step.is_of_lock()) {
        if (step.action == Action::lock_init ||
            !(traits_of(step.kind).declared() || test_locks_.includes(step)))
            return;
        add(step.action == Action::contend ? Beat::Kind::block : Beat::Kind::lock, step.address,
            lock_verb(step));
        name_object(step);
        if (step.action == Action::letgo || step.action == Action::retake)
            put_down_to_call();
        else if (step.action == Action::contend)
            calls_[actor] = *step.event;
        else if (step.action == Action::acquire)
            calls_.erase(actor);
    } else if (act.verb == Act::Verb::sleep) {
        calls_[actor] = *step.event; // it may yet be cancelled, or be a join's
    } else if (step.action == Action::sleep) {
        const auto call = calls_.find(actor);
        const bool is_told = call != calls_.end() && act_of(call->second).address == step.address &&
                             step.name != "join";
        add(Beat::Kind::block, step.address, is_told ? "sleeps" : "");
        if (is_told)
            all_.back().event = call->second; // which has the line, and which a finding cites
    } else if (step.action == Action::create) {
        set_up_ = std::min(set_up_, all_.size());
    } else if (act.verb == Act::Verb::wakeup) {
        add(Beat::Kind::other, act.address, "wakeup: nobody is asleep");
    } else if (step.action == Action::wakeup) {
        note_woken(step);
    } else if (step.action == Action::timeout) {
        add(Beat::Kind::other, 0, "its sleep times out");
        all_.back().actor = step.other_thread;
        put_down_to_call();
    } else if (step.action == Action::exit) {
        add(Beat::Kind::block, 0);
    } else if (act.verb == Act::Verb::alloc && boot_.kernel->is_users(act.address)) {
        items_[act.address] = fmt::format("block{}", ++blocks_);
        add(Beat::Kind::other, act.address, "allocates " + items_[act.address]);
    } else if (act.verb == Act::Verb::alloc && !text_field(*step.event, "ZONE").empty() &&
               boot_.kernel->contents().checker->is_own(act.at) &&
               text_field(*step.event, "ZONE") != "thread") {
        items_[act.address] = fmt::format("item{}", items_.size() + 1);
        add(Beat::Kind::other, act.address, "allocates " + items_[act.address]);
    } else if (act.verb == Act::Verb::free && items_.contains(act.address)) {
        add(Beat::Kind::other, act.address, "frees " + items_[act.address]);
    } else if (act.verb == Act::Verb::twist) {
        add(Beat::Kind::twist, 0, text_field(*step.event, "WHAT"));
    } else if (act.verb == Act::Verb::disk) {
        add(Beat::Kind::other, 0, request_text(*step.event));
    } else if ((act.verb >= Act::Verb::alloc && act.verb <= Act::Verb::failed) ||
               act.verb == Act::Verb::ended) {
        add(Beat::Kind::other, 0); // told only if a finding cites it
    }
}

// The call has been told already, and after it perhaps the choice of a waiter.
void Beats::note_woken(const Step& step) {
    const auto call = std::find_if(all_.rbegin(), all_.rend(),
                                   [](const Beat& beat) { return beat.kind != Beat::Kind::twist; });
    if (call == all_.rend() || call->object != step.address || !call->text.starts_with("wake"))
        return;
    call->woken = call->text == "wakes" || call->text == "wakes several" ? 0 : step.other_thread;
    call->text = call->woken != 0 ? "wakes" : "wakes several";
}

void Beats::note_local(const Act& act) {
    if (act.place.area != ktr::Place::Area::stack)
        return;
    const trace::PlaceName name = trace::name_place(*boot_.kernel, act.address, act.place);
    if (!name.whole.starts_with(LOCAL))
        return;
    const uint64_t start = act.address - name.offset;
    std::vector<uint64_t>& starts = locals_[name.whole.substr(LOCAL.size())];
    if (std::ranges::count(starts, start) == 0)
        starts.push_back(start);
}

// Several threads may each have a local of one name. Those are numbered as they are first used.
std::string Beats::local_name(const std::string& name, uint64_t start) const {
    const std::vector<uint64_t>& starts = locals_.at(name);
    return starts.size() == 1
               ? name
               : fmt::format("{}#{}", name, std::ranges::find(starts, start) - starts.begin() + 1);
}

void Beats::name_object(const Step& step) {
    all_.back().name = step.name;
    namesakes_[all_.back().name].insert(step.address);
}

// Several locks or Traced variables may have one name. In an array, each gets its subscript.
std::string Beats::object_name(const Beat& beat) const {
    const std::set<uint64_t>& namesakes = namesakes_.at(beat.name);
    if (namesakes.size() == 1)
        return beat.name;
    const std::string element = trace::element_at(*boot_.kernel, beat.object);
    if (element.ends_with(']'))
        return beat.name + element.substr(element.find('['));
    return fmt::format("{}#{}", beat.name,
                       std::distance(namesakes.begin(), namesakes.find(beat.object)) + 1);
}

// Threads of one name are numbered in the order in which they were made.
std::string Beats::name_of(uint64_t actor) const {
    const auto found = names_.find(actor);
    if (found == names_.end())
        return "another thread";
    const auto is_namesake = [&](const auto& other) { return other.second == found->second; };
    if (std::ranges::count_if(names_, is_namesake) == 1)
        return found->second;
    return fmt::format("{}#{}", found->second,
                       std::count_if(names_.begin(), found, is_namesake) + 1);
}

std::string Beats::short_name(uint64_t address, ktr::Place place) const {
    const auto item = items_.find(address - place.offset);
    if (place.area == ktr::Place::Area::item && item != items_.end())
        return fmt::format("{}+{}", item->second, place.offset);
    const trace::PlaceName name = trace::name_place(*boot_.kernel, address, place);
    if (!name.whole.starts_with(LOCAL))
        return name.text;
    return local_name(name.whole.substr(LOCAL.size()), address - name.offset) +
           (name.size != place.bytes ? fmt::format("+{}", name.offset) : "");
}

std::string Beats::value_text(int64_t value, uint64_t bytes) const {
    const trace::KernelImage& kernel = *boot_.kernel;
    if (bytes != kernel.word_bytes())
        return std::to_string(value);
    const uint64_t address = bytes == sizeof(uint32_t) ? static_cast<uint32_t>(value) : value;
    if (const auto item = items_.find(address); item != items_.end())
        return "&" + item->second;
    // A structure starts where its first member does, and a pointer is likelier to mean the whole.
    if (const auto variable = kernel.variable_at(address, 1);
        variable && variable->address == address && !variable->name.empty() &&
        !variable->path.starts_with(variable->name + "["))
        return "&" + variable->name;
    if (const std::string element = trace::element_at(kernel, address); !element.empty())
        return "&" + element;
    // Locals of different functions may have lain at one address, and then it has no one name.
    std::vector<std::string> locals;
    for (const auto& [name, starts] : locals_) {
        if (std::ranges::count(starts, address) != 0)
            locals.push_back(name);
    }
    if (!locals.empty())
        return locals.size() == 1 ? "&" + local_name(locals[0], address)
                                  : trace::address_text(address);
    constexpr int64_t SMALL = 1'000'000'000;
    return bytes == sizeof(uint64_t) && (value > SMALL * SMALL || value < -SMALL * 1000)
               ? trace::address_text(address)
               : std::to_string(value);
}

std::string Beats::text_of(const Beat& beat) const {
    if (beat.woken != 0)
        return beat.text + " " + name_of(beat.woken);
    if (beat.kind != Beat::Kind::access)
        return beat.name.empty() ? beat.text : beat.text + " " + object_name(beat);
    const Act act = act_of(beat.event);
    if (!act.is_access()) {
        const auto value = trace::find_argument(beat.event, "VALUE");
        return fmt::format(
            "{} {}={}", beat.writes ? "writes" : "reads", object_name(beat),
            value_text(static_cast<int64_t>(value ? value->integer() : 0), boot_.word_bytes));
    }
    constexpr std::string_view VERBS[] = {"reads", "writes", "loads", "stores", "updates"};
    return fmt::format("{} {}{}", VERBS[static_cast<size_t>(act.verb)],
                       short_name(act.address, act.place),
                       act.value ? "=" + value_text(*act.value, act.bytes) : "");
}

} // namespace analysis
