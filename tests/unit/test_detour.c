/* Prologues are moved and run, here in this process, or refused. */
#include "tests/unit/unit.h"

#include "gate/abi.h"
#include "user/inject/hole.h"
#include "user/inject/stubs.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { AREA_BYTES = 1 << 16, FUNCTION_AT = 0x5000, STUBS_AT = 0x6000 };

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

static const struct probe_needs SIZE_ONLY = {.arguments = 1 << 1, .frame = true};

/* A stand-in for the gate, which adds 1000 to the result. */
static uint64_t add_1000(GATE_PARAMETERS)
{
    return hook->original(a1, a2, a3, a4, a5, hook) + 1000;
}

static void put_stand_in(uint8_t *gate)
{
    gate_function *target = add_1000;
    uint8_t *entry = gate + gate_image_address(GATE_MALLOC);

    memcpy(entry, (uint8_t[]){0xff, 0x25, 0, 0, 0, 0}, 6); /* jmp *0(%rip) */
    memcpy(entry + 6, (void *)&target, sizeof(target));
}

/* Calls the code with 0 and with 5, before and after it is hooked. `size` of it is the function. */
static void check_hooked(const uint8_t *bytes, size_t all, size_t size)
{
    uint8_t *area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t (*function)(uint64_t) = (uint64_t(*)(uint64_t))(area + FUNCTION_AT);
    struct stub_places places = {(uint64_t)area, (uint64_t)area + STUBS_AT, (uint64_t)area};
    struct hook hook = {.entry = GATE_MALLOC};
    struct error error;
    struct stub stub;

    memcpy(area + FUNCTION_AT, bytes, all);
    put_stand_in(area);
    uint64_t results[] = {function(0), function(5)};
    assert_true(detour_plan(&(struct code){FUNCTION_AT, bytes, all}, size, SIZE_ONLY, &hook.detour,
                            &error));
    assert_true(stub_make(&stub, &hook, 0, places));
    memcpy(area + STUBS_AT, stub.code, STUB_BYTES);
    memcpy(area + hook.detour.jump_at, stub.jump, DETOUR_JUMP_BYTES);
    assert_int_equal(function(0), results[0] + 1000);
    assert_int_equal(function(5), results[1] + 1000);
    assert_int_equal(area[FUNCTION_AT], bytes[0]);
    munmap(area, AREA_BYTES);
}

static void every_kind_of_instruction_is_moved(void **state)
{
    /* push %rbx; mov %rdi, %rbx; lea 1(%rbx), %rax; pop %rbx; ret */
    check_hooked(BYTES("\x53\x48\x89\xfb\x48\x8d\x43\x01\x5b\xc3"), 10);
    /* sub $24, %rsp; mov %rdi, %rax; add $24, %rsp; ret */
    check_hooked(BYTES("\x48\x83\xec\x18\x48\x89\xf8\x48\x83\xc4\x18\xc3"), 12);
    /* test %rdi, %rdi; je 1f; mov %rdi, %rax; ret; 1: mov $7, %eax; ret */
    check_hooked(BYTES("\x48\x85\xff\x74\x04\x48\x89\xf8\xc3\xb8\x07\0\0\0\xc3"), 15);
    /* nop; mov 1f(%rip), %eax; ret; 1: .long 42 */
    check_hooked(BYTES("\x90\x8b\x05\x01\0\0\0\xc3\x2a\0\0\0"), 8);
    /* push %rax; call 1f; pop %rdx; ret; 1: mov %edi, %eax; ret */
    check_hooked(BYTES("\x50\xe8\x02\0\0\0\x5a\xc3\x89\xf8\xc3"), 8);
    /* jmp 1f; 1: mov %edi, %eax; ret */
    check_hooked(BYTES("\xe9\0\0\0\0\x89\xf8\xc3"), 5);
    /* mov %edi, %eax; ret; and padding */
    check_hooked(BYTES("\x89\xf8\xc3\xcc\xcc\xcc\xcc"), 3);
}

static void check_refused(const uint8_t *bytes, size_t all, size_t size, const char *reason)
{
    struct detour detour;
    struct error error;

    assert_false(
        detour_plan(&(struct code){FUNCTION_AT, bytes, all}, size, SIZE_ONLY, &detour, &error));
    assert_non_null(strstr(error.message, reason));
}

static void what_is_not_sure_to_work_is_refused(void **state)
{
    /* inc %rdi, which would be done twice */
    check_refused(BYTES("\x48\xff\xc7\x90\x90\x90\x90\x90\xc3"), 9, "unknown prologue, with `inc");
    /* xor %edi, %edi, which loses the size */
    check_refused(BYTES("\x31\xff\x90\x90\x90\x90\x90\xc3"), 8, "unknown prologue");
    /* call *%rsi, which would return into the copy */
    check_refused(BYTES("\x50\xff\xd6\x5a\x90\x90\xc3"), 7, "unknown prologue, with `call");
    /* The next function follows at once. */
    check_refused(BYTES("\x89\xf8\xc3\x55\x48\x89\xe5"), 3, "too short");
    /* nop; nop; 1: dec %edi; jnz 1b; ret */
    check_refused(BYTES("\x90\x90\xff\xcf\x75\xfc\xc3"), 7, "jumps back");
}

/* Seen from a program at a fixed address, the vsyscall page is near if one wraps round. */
static void a_hole_is_near_and_unused(void **state)
{
    void *low = mmap((void *)0x400000, 4096, PROT_READ,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

    assert_ptr_equal(low, (void *)0x400000);
    assert_int_equal(hole_find(getpid(), 0x10000, 0x400100, STUB_REACH), 0x3f0000);
    munmap(low, 4096);
}

RUN_TESTS(TEST(every_kind_of_instruction_is_moved), TEST(what_is_not_sure_to_work_is_refused),
          TEST(a_hole_is_near_and_unused))
