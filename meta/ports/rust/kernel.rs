//! An x86-64 kernel with its whole port. Its work splits 70 to 30, and it leaks ten blocks.
#![no_std]
#![no_main]

mod sonde;

use core::arch::{asm, global_asm};
use core::ptr::{addr_of, addr_of_mut};

global_asm!(include_str!("boot.S"), options(att_syntax, raw));

const RATE_HZ: u32 = 10_000;
const TIMER_HZ: usize = 1_193_182;
const TIMER_VECTOR: usize = 32;

/// On QEMU's instruction clock. A real PC must measure its time-stamp counter's rate.
static MACHINE: sonde::Machine = sonde::Machine::new(1_000_000_000, sonde::SAMPLING_INTERRUPT, RATE_HZ, 1);
static mut MEMORY: [u64; 8192] = [0; 8192];
static mut GATES: [[u64; 2]; TIMER_VECTOR + 1] = [[0; 2]; TIMER_VECTOR + 1];
static mut SEED: u32 = 0;

extern "C" {
    static data_start: u8;
    static stack_top: u8;
    fn timer_entry();
}

fn write_port(port: u16, value: u8) {
    unsafe { asm!("out dx, al", in("dx") port, in("al") value) }
}

extern "C" fn put_char(character: u8) {
    write_port(0x3f8, character)
}

#[no_mangle]
extern "C" fn sonde_port_clock() -> u64 {
    unsafe { core::arch::x86_64::_rdtsc() }
}

#[no_mangle]
unsafe extern "C" fn sonde_port_mask_interrupts() -> usize {
    let flags;
    asm!("pushfq; pop {}; cli", out(reg) flags);
    flags
}

#[no_mangle]
unsafe extern "C" fn sonde_port_restore_interrupts(flags: usize) {
    asm!("push {}; popfq", in(reg) flags)
}

#[no_mangle]
unsafe extern "C" fn sonde_port_peek(address: usize, is_user: bool, size: &mut usize) -> usize {
    let memory = addr_of!(data_start) as usize..addr_of!(stack_top) as usize;
    *size = memory.end.wrapping_sub(address);
    if memory.contains(&address) && !is_user { address } else { 0 }
}

fn set_timer(ticks: usize) {
    write_port(0x43, 0x30);
    write_port(0x40, ticks as u8);
    write_port(0x40, (ticks >> 8) as u8);
}

/// `frame` is what the CPU pushed: rip, cs, rflags, rsp and ss.
#[no_mangle]
unsafe extern "C" fn on_timer(frame: &[usize; 5], fp: usize) {
    let saved = core::ptr::null();
    sonde::sample(&sonde::Registers { pc: frame[0], sp: frame[3], fp, link: 0, saved, is_user: false });
    set_timer(sonde::jitter(TIMER_HZ / RATE_HZ as usize, &mut *addr_of_mut!(SEED)));
    write_port(0x20, 0x20);
}

unsafe fn start_timer() {
    let entry = timer_entry as *const () as u64;
    GATES[TIMER_VECTOR][0] = entry & 0xffff | 8 << 16 | 0x8e << 40 | entry >> 16 << 48;
    let gates = addr_of!(GATES) as usize;
    let pointer = [(TIMER_VECTOR * 16 + 15) as u16, gates as u16, (gates >> 16) as u16, 0, 0];
    write_port(0x20, 0x11);
    for setting in [TIMER_VECTOR as u8, 4, 1, 0xfe] {
        write_port(0x21, setting);
    }
    set_timer(1);
    asm!("lidt [{}]; sti", in(reg) &pointer);
}

#[inline(always)]
fn spend(turns: usize) {
    unsafe { asm!("2: dec {0}; jnz 2b", inout(reg) turns => _) }
}

#[inline(never)]
fn parse() {
    spend(3_500_000)
}

#[inline(never)]
fn checksum() {
    spend(1_500_000)
}

#[inline(never)]
fn remember(round: usize) {
    sonde::kmalloc((0x30_0000 + round * 64) as *const u8, 64);
    spend(1) // or the call would become a jump, and lose this function
}

#[no_mangle]
unsafe extern "C" fn kernel_main() -> ! {
    let events = sonde::SAMPLE | sonde::KMALLOC | sonde::KFREE;
    if let Ok(mut recording) = sonde::Recording::start(&MACHINE, events, sonde::FILL, &mut *addr_of_mut!(MEMORY)) {
        start_timer();
        let rounds = if recording.self_check(put_char) { 10 } else { 0 };
        for round in 0..rounds {
            parse();
            checksum();
            remember(round);
        }
        recording.stop();
        recording.write_log(put_char);
    }
    halt()
}

fn halt() -> ! {
    loop {
        unsafe { asm!("cli; hlt") }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    halt()
}
