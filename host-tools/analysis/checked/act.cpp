#include "host-tools/analysis/checked/act.h"

#include <algorithm>

#include "host-tools/trace/arguments.h"

namespace analysis {
namespace {

// In the order of Act::Verb.
constexpr std::string_view EVENT_VERBS[] = {
    "read",  "write",  "load",     "store",     "update", "fence",  "alloc",   "free",    "fresh",
    "leak",  "bounds", "returned", "undefined", "sleep",  "wakeup", "release", "acquire", "failed",
    "stuck", "limit",  "misfit",   "replay",    "twist",  "disk",   "ended"};
static_assert(std::size(EVENT_VERBS) == static_cast<size_t>(Act::Verb::none));

// Where one type of event has each field.
struct Fields {
    Act::Verb verb = Act::Verb::none;
    const trace::Parameter* address = nullptr;
    const trace::Parameter* place = nullptr;
    const trace::Parameter* bytes = nullptr;
    const trace::Parameter* context = nullptr;
    const trace::Parameter* order = nullptr;
    const trace::Parameter* value = nullptr;
    const trace::Parameter* at = nullptr;
    const trace::Parameter* from = nullptr;
};

Fields fields_of(const trace::Site& site) {
    const trace::EventType& type = *site.type;
    const auto* verb = std::ranges::find_if(EVENT_VERBS, [&](std::string_view name) {
        return type.name == "check_" + std::string{name};
    });
    // Anyone may declare an event with such a name, and mean something else by it.
    if (!site.file.starts_with("kernel/check/") || verb == std::end(EVENT_VERBS))
        return {};
    const auto field = [&](std::string_view label) { return trace::find_parameter(type, label); };
    return {static_cast<Act::Verb>(verb - EVENT_VERBS),
            field("ADDR") != nullptr ? field("ADDR") : field("CHAN"),
            field("VAR"),
            field("BYTES"),
            field("IRQ"),
            field("ORDER"),
            field("VALUE"),
            field("AT"),
            field("FROM")};
}

struct FieldsBySite {
    explicit FieldsBySite(const trace::KernelImage& kernel) {
        for (const trace::Site& site : kernel.sites())
            all.push_back(fields_of(site));
    }
    std::vector<Fields> all;
};

} // namespace

Act act_of(const trace::Event& event) {
    Act act;
    const trace::EventType& type = *event.site->type;
    if (!type.name.starts_with("check_"))
        return act;
    const Fields& fields = type.kernel->derived<FieldsBySite>().all[event.site->number];
    const auto argument = [&](const trace::Parameter* field) {
        return trace::Argument{event, *field};
    };
    const auto literal = [&](const trace::Parameter* field) {
        return type.kernel->string_at(argument(field).address()).value_or("");
    };

    act.verb = fields.verb;
    if (fields.address != nullptr)
        act.address = argument(fields.address).address();
    if (fields.place != nullptr) {
        act.place = argument(fields.place).place();
        act.bytes = act.place.bytes;
    }
    if (fields.bytes != nullptr)
        act.bytes = argument(fields.bytes).integer();
    if (fields.value != nullptr)
        act.value = argument(fields.value).integer();
    if (fields.at != nullptr)
        act.at = argument(fields.at).address();
    if (fields.from != nullptr)
        act.from = argument(fields.from).address();
    if (fields.context != nullptr) {
        const std::string_view word = literal(fields.context);
        act.context = word == "on"     ? Act::Context::on
                      : word == "off"  ? Act::Context::off
                      : word == "held" ? Act::Context::held
                                       : Act::Context::handler;
    }
    if (fields.order != nullptr) {
        const std::string_view order = literal(fields.order);
        // A signal fence orders what runs on one CPU, as a moment with interrupts off does.
        if (order == "signal") {
            act.context = Act::Context::off;
            return act;
        }
        act.acquires = order != "relaxed" && order != "release" && act.verb != Act::Verb::store;
        act.releases = (order == "release" || order == "acq_rel" || order == "seq_cst") &&
                       act.verb != Act::Verb::load;
    }
    return act;
}

bool serves_checker(const trace::EventType& type) {
    return type.kernel->contents().checker &&
           (type.name.starts_with("check_") || type.name == "intr_enter" ||
            type.name == "intr_exit" || type.name == "ipi_send");
}

std::string text_field(const trace::Event& event, std::string_view label) {
    const std::optional<trace::Argument> field = trace::find_argument(event, label);
    return field ? field->text() : "";
}

int64_t number_field(const trace::Event& event, std::string_view label) {
    const std::optional<trace::Argument> field = trace::find_argument(event, label);
    return field ? static_cast<int64_t>(field->integer()) : 0;
}

trace::PlaceName place_of(const trace::Event& event, const Act& act) {
    return trace::name_place(*event.site->type->kernel, act.address, act.place);
}

bool TestLocks::includes(const Step& step) {
    if (traits_of(step.kind).declared())
        return false;
    const trace::Event& event = *step.event;
    // Letting go, retaking and waiting are logged from deep in the lock's own code.
    if (step.action == Action::acquire &&
        (event.caller1 == nullptr ||
         !event.site->type->kernel->contents().checker->is_service(event.caller1->pc)))
        addresses_.insert(step.address);
    return addresses_.contains(step.address);
}

} // namespace analysis
