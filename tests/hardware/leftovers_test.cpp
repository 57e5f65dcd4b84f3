// Settings that firmware leaves behind: AMD's C1E and LFENCE, and IOMMUs that refuse all DMA.

#include "arch/x86/amd.h"
#include "arch/x86/iommu.h"
#include "arch/x86/memory_map.h"
#include "tests/hardware/model.h"

#include <cstring>
#include <gmock/gmock.h>

namespace {

using namespace arch;
using model::pc;
using testing::HasSubstr;

constexpr uint32_t C1E = 0xc0010055, DECODE = 0xc0011029;
using Registers = std::map<uint32_t, uint64_t>;

// Only these registers exist: touching another fails the test.
Registers after_start(const char* vendor, uint32_t signature, Registers registers,
                      uint32_t features = 0, uint32_t newest_features = 0) {
    pc = {};
    std::memcpy(&pc.cpuid[0].ebx, vendor, 4);
    pc.cpuid[1] = {signature, 0, features, 0};
    pc.cpuid[0x80000021].eax = newest_features;
    for (auto& entry : registers) {
        pc.msrs[entry.first] = {1, [&entry](uint64_t) { return entry.second; },
                                [&entry](uint64_t, uint64_t value) { entry.second = value; }};
    }
    amd_init_cpu();
    return registers;
}

TEST(Amd, KeepsItsTimerRunningInHltAndMakesLfenceWait) {
    const Registers phenom{{C1E, 0x140000b0}, {DECODE, 0x100}};
    EXPECT_EQ(after_start("Auth", 0x100f42, phenom),
              (Registers{{C1E, 0x040000b0}, {DECODE, 0x102}}));
    EXPECT_EQ(after_start("Auth", 0x60fb2, {{C1E, 0x08000000}}), (Registers{{C1E, 0}})); // Brisbane
    EXPECT_EQ(after_start("Auth", 0x200f31, {{C1E, 0x18000000}}), (Registers{{C1E, 0}})); // Turion
    EXPECT_EQ(after_start("Auth", 0x800f11, {{DECODE, 0}}), (Registers{{DECODE, 2}}));    // Zen
    EXPECT_EQ(after_start("Hygo", 0x900f01, {{DECODE, 0}}), (Registers{{DECODE, 2}}));
}

TEST(Amd, TouchesNoRegisterThatTheCpuMayLack) {
    after_start("Auth", 0x20f32, {});            // an Athlon 64 before revision F
    after_start("Auth", 0x662, {});              // an Athlon XP
    after_start("Genu", 0x60fb2, {});            // Intel's
    after_start("Auth", 0x100f42, {}, 1U << 31); // under a hypervisor
    after_start("Auth", 0xa60f12, {}, 0, 4);     // its LFENCE always waits
    EXPECT_EQ(pc.nanoseconds, 0U) << "an access takes time";
}

// A table with one entry that is no unit, and then a unit at each address.
std::vector<uint8_t> table_of(uint8_t type, std::initializer_list<uint64_t> addresses) {
    std::vector<uint8_t> table(48);
    table.insert(table.end(), {1, 0, 16, 0, 0, 0, 0, 0, 0, 0x10, 0, 0, 0, 0, 0, 0});
    for (const uint64_t address : addresses) {
        table.insert(table.end(), {type, 0, 16, 0, 0, 0, 0, 0});
        for (int byte = 0; byte < 8; byte++)
            table.push_back(static_cast<uint8_t>(address >> 8 * byte));
    }
    return table;
}

struct IntelUnit {
    uint32_t status = 0xc7000000; // translating, remapping interrupts, with both tables set
    uint32_t protection = 0x80000001;
    bool obeys = true;

    model::Device device() {
        const auto read = [this](uint64_t offset) -> uint64_t {
            EXPECT_NE(offset, 0x18U) << "the command register cannot be read";
            return offset == 0x08 ? 0x60 : offset == 0x1c ? status : protection;
        };
        const auto write = [this](uint64_t offset, uint64_t value) {
            if (offset == 0x64 && obeys)
                protection = value >> 31 != 0 ? 0x80000001 : 0;
            if (offset != 0x18)
                return;
            EXPECT_EQ(value & 0x69000000, 0U) << "no one-time order is repeated";
            EXPECT_EQ(__builtin_popcountll((status ^ value) & 0x96ffffff), 1) << "one change";
            if (obeys)
                status = (status & 0x69000000) | value;
        };
        return {4096, read, write};
    }
};

void turn_off_with(Bytes acpi::Tables::*which, const std::vector<uint8_t>& table) {
    acpi::Tables tables;
    tables.*which = {table.data(), table.size()};
    iommu_turn_off(tables);
}

TEST(Iommu, IntelsUnitsStopRemappingAndProtecting) {
    pc = {};
    IntelUnit units[2];
    pc.mmio = {{0xfed90000, units[0].device()}, {0xfed91000, units[1].device()}};
    const auto table = table_of(0, {0xfed90000, 0xfed92000, 0xfed91000}); // one is not there
    turn_off_with(&acpi::Tables::dmar, table);
    for (const IntelUnit& unit : units) {
        EXPECT_EQ(unit.status, 0x45000000U);
        EXPECT_EQ(unit.protection, 0U);
    }
    EXPECT_THAT(std::exchange(pc.console, ""), HasSubstr("it is off until the next boot"));
    turn_off_with(&acpi::Tables::dmar, table);
    EXPECT_EQ(pc.console, "");
}

TEST(Iommu, OneThatStaysOnIsNamedWithTheFirmwaresSetting) {
    pc = {};
    IntelUnit unit{.obeys = false};
    pc.mmio = {{0xfed90000, unit.device()}};
    turn_off_with(&acpi::Tables::dmar, table_of(0, {0xfed90000}));
    EXPECT_THAT(pc.console, HasSubstr("turn off VT-d"));
}

TEST(Iommu, AmdsUnitIsDisabledInEachFormOfEntry) {
    for (const uint8_t type : {0x10, 0x11, 0x40}) {
        pc = {};
        uint64_t control = 0x1405;
        pc.mmio[0xfeb80018] = {4, [&](uint64_t) { return control; },
                               [&](uint64_t, uint64_t value) { control = value; }};
        turn_off_with(&acpi::Tables::ivrs, table_of(type, {0xfeb80000}));
        EXPECT_EQ(control, 0x1404U);
    }
}

TEST(UsableMemory, OverlapsARangeOnlyIfTheyShareAByte) {
    RangeSet ram;
    ram.add({{0x100000}, {0x200000}});
    EXPECT_TRUE(ram.overlaps({{0}, {0x100001}}));
    EXPECT_TRUE(ram.overlaps({{0x1fffff}, {0x300000}}));
    EXPECT_FALSE(ram.overlaps({{0}, {0x100000}}));
    EXPECT_FALSE(ram.overlaps({{0x200000}, {0x300000}}));
}

} // namespace
