#include "host-tools/analysis/step_meaning.h"

#include "host-tools/analysis/checked/act.h"
#include "host-tools/trace/arguments.h"
#include "host-tools/trace/kernel_image.h"

namespace analysis {
namespace {

struct Entry {
    std::string_view event;
    Action action;
    std::optional<Topic> topic;
    // The labels of the fields that give the step's address, and its other thread.
    std::string_view object;
    std::string_view thread = {};
};

constexpr Entry VOCABULARY[] = {
    {"sched_switch", Action::switch_thread, Topic::scheduling, "", "TO"},
    {"sched_create", Action::create, Topic::scheduling, "", "TD"},
    {"sched_sleep", Action::sleep, Topic::scheduling, "CHAN"},
    {"sched_wakeup", Action::wakeup, Topic::scheduling, "CHAN", "TD"},
    {"sched_timeout", Action::timeout, Topic::scheduling, "", "TD"},
    {"sched_exit", Action::exit, Topic::scheduling, ""},
    {"sched_join", Action::join, Topic::scheduling, "", "TD"},
    {"test_read", Action::read, Topic::variables, "VAR"},
    {"test_write", Action::write, Topic::variables, "VAR"},
    {"test_init", Action::variable_init, Topic::variables, "VAR"},
    {"intr_enter", Action::interrupt_enter, std::nullopt, ""},
    {"intr_exit", Action::interrupt_exit, std::nullopt, ""},
};

Interrupts interrupts_named(std::string_view word) {
    if (word == "handler")
        return Interrupts::handler;
    if (word == "held")
        return Interrupts::held;
    return word == "off" ? Interrupts::off : Interrupts::on;
}

struct LockVerb {
    const char* ktr::LockEvents::*name;
    Action action;
    bool shared = false;
    bool tried = false;
};

constexpr LockVerb LOCK_VERBS[] = {
    {&ktr::LockEvents::init, Action::lock_init},
    {&ktr::LockEvents::contend, Action::contend},
    {&ktr::LockEvents::take, Action::acquire},
    {&ktr::LockEvents::share, Action::acquire, true},
    {&ktr::LockEvents::take_by_try, Action::acquire, false, true},
    {&ktr::LockEvents::share_by_try, Action::acquire, true, true},
    {&ktr::LockEvents::release, Action::release},
    {&ktr::LockEvents::letgo, Action::letgo},
    {&ktr::LockEvents::retake, Action::retake},
};

Meaning meaning_from(const Entry& entry, const trace::EventType& type) {
    const auto field = [&](std::string_view label) { return trace::find_parameter(type, label); };
    Meaning meaning;
    meaning.object = field(entry.object);
    meaning.thread = field(entry.thread);
    // Someone's own event may have one of these names, and mean something else.
    if ((!entry.object.empty() && meaning.object == nullptr) ||
        (!entry.thread.empty() && meaning.thread == nullptr))
        return {};

    meaning.word = field(entry.action == Action::switch_thread ? "STATE" : "WHY");
    meaning.reference = field("REF");
    meaning.mode = field("MODE");
    meaning.permits_left = field("LEFT");
    meaning.interrupts = field("IRQ");
    meaning.cpu = field("CPU");
    meaning.topic = entry.topic;
    meaning.blank.action = entry.action;
    return meaning;
}

Meaning meaning_from(const LockVerb& verb, LockKind kind, const trace::EventType& type) {
    Meaning meaning =
        meaning_from({type.name, verb.action, topic_of(kind), traits_of(kind).events->field}, type);
    meaning.blank.kind = kind;
    meaning.blank.shared = verb.shared;
    meaning.blank.tried = verb.tried;
    if (!traits_of(kind).declared())
        return meaning;
    meaning.kind = trace::find_parameter(type, "KIND");
    meaning.space = trace::find_parameter(type, "SPACE");
    return meaning.kind != nullptr ? meaning : Meaning{};
}

Meaning meaning_of(const trace::EventType& type) {
    for (const Entry& entry : VOCABULARY) {
        if (entry.event == type.name)
            return meaning_from(entry, type);
    }
    for (const LockKind kind : ktr::LOCK_KINDS) {
        const ktr::LockEvents& events = *traits_of(kind).events;
        const std::string prefix = std::string{events.group} + "_";
        if (!type.name.starts_with(prefix) || type.name == prefix)
            continue;
        for (const LockVerb& verb : LOCK_VERBS) {
            if (type.name == prefix + events.*verb.name)
                return meaning_from(verb, kind, type);
        }
    }
    return {};
}

std::optional<LockKind> declared_kind_named(std::string_view name) {
    for (const LockKind kind : ktr::LOCK_KINDS) {
        if (traits_of(kind).declared() && name_of(kind) == name)
            return kind;
    }
    return std::nullopt;
}

struct Meanings {
    // An event that is compiled out has no site, and its switch means nothing.
    explicit Meanings(const trace::KernelImage& kernel) : all(kernel.event_types().size()) {
        for (const trace::Site& site : kernel.sites()) {
            Meaning& meaning = all[site.type->number] = meaning_of(*site.type);
            if (serves_checker(*site.type))
                meaning.topic = Topic::checked_code;
        }
    }

    std::vector<Meaning> all;
};

const Meaning& meaning_of(const trace::Event& event) {
    return meanings_in(*event.site->type->kernel)[event.site->type->number];
}

} // namespace

Step Meaning::step_of(const trace::Event& event) const {
    const trace::KernelImage& kernel = *event.site->type->kernel;
    const auto argument = [&](const trace::Parameter* field) {
        return trace::Argument{event, *field};
    };
    const auto literal = [&](const trace::Parameter* field) {
        return kernel.string_at(argument(field).address()).value_or("");
    };

    Step step = blank;
    step.event = &event;
    step.from_thread = step.thread();
    if (object != nullptr) {
        step.address = argument(object).address();
        step.name = argument(object).name();
        step.permanent = step.address >= kernel.contents().start_address &&
                         step.address < kernel.contents().end_address;
    }
    // Bits that no program's address has keep the locks of several processes apart.
    if (space != nullptr)
        step.address |= argument(space).integer() % 0x8000 << 48;
    if (thread != nullptr)
        step.other_thread = argument(thread).thread_id();
    if (word != nullptr)
        step.name = literal(word);
    if (reference != nullptr)
        step.reference = argument(reference).address();
    if (mode != nullptr)
        step.shared = literal(mode) == "shared";
    if (permits_left != nullptr)
        step.permits_left = static_cast<uint32_t>(argument(permits_left).integer());
    if (interrupts != nullptr)
        step.interrupts = interrupts_named(literal(interrupts));
    if (cpu != nullptr)
        step.other_cpu = static_cast<uint32_t>(argument(cpu).integer());
    if (kind != nullptr) {
        const std::optional<LockKind> known = declared_kind_named(literal(kind));
        step.kind = known.value_or(step.kind);
        step.action = known ? step.action : Action::unknown_lock;
    }
    return step;
}

const std::vector<Meaning>& meanings_in(const trace::KernelImage& kernel) {
    return kernel.derived<Meanings>().all;
}

Step step_of(const trace::Event& event) {
    return meaning_of(event).step_of(event);
}

bool is_logged_by_declared_lock(const trace::Event& event) {
    return meaning_of(event).kind != nullptr && meaning_of(event).space == nullptr;
}

const trace::Caller* acting_caller(const trace::Event& event) {
    if (event.caller1 == nullptr || event.caller2 == nullptr || !is_logged_by_declared_lock(event))
        return event.caller1;
    // A P() that was inlined has no frame, so caller1 is in its caller already.
    const bool inlined = event.site->type->kernel->source_of(event.caller1->pc - 1).size() > 1;
    return inlined ? event.caller1 : event.caller2;
}

} // namespace analysis
