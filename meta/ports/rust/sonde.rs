//! Sonde's core for a `no_std` kernel, at its default tier. Copy this file beside `sonde.c`.
//!
//! The kernel defines the port: `sonde_port_clock`, `sonde_port_mask_interrupts`,
//! `sonde_port_restore_interrupts`, `sonde_port_peek` and, with several CPUs, `sonde_port_cpu`.
#![allow(dead_code)]

use core::ffi::c_void;
use core::sync::atomic::{AtomicU32, Ordering};

pub const SAMPLE: u64 = 1 << 0;
pub const KMALLOC: u64 = 1 << 11;
pub const KFREE: u64 = 1 << 12;

pub const FILL: u32 = 0;
pub const RING: u32 = 1;
pub const STREAM: u32 = 2;

pub const SAMPLING_INTERRUPT: u32 = 1;
pub const SAMPLING_NMI: u32 = 2;

/// Where some code was stopped.
#[repr(C)]
pub struct Registers {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    pub link: usize,
    pub saved: *const usize,
    pub is_user: bool,
}

/// `struct sonde_machine`. Its optional fields stay 0.
#[repr(C)]
pub struct Machine {
    ticks_per_second: u64,
    clock: u32,
    sampling: u32,
    rate_hz: u32,
    cpu_count: u32,
    optional: [usize; 24],
}

impl Machine {
    pub const fn new(ticks_per_second: u64, sampling: u32, rate_hz: u32, cpu_count: u32) -> Self {
        Machine { ticks_per_second, clock: 0, sampling, rate_hz, cpu_count, optional: [0; 24] }
    }
}

/// `struct sonde_options`. A field that is 0 takes its default.
#[repr(C)]
struct Options {
    size: u32,
    flags: u32,
    event_mask: u64,
    buffer_size: u64,
    mode: u32,
    optional: [u32; 31],
}

pub type PutChar = extern "C" fn(u8);

extern "C" {
    static sonde_active: AtomicU32;
    fn sonde_init(machine: &'static Machine);
    fn sonde_open_in(recording: *mut *mut c_void, options: &Options, array: *mut u64, size: usize) -> i32;
    fn sonde_start(recording: *mut c_void);
    fn sonde_stop(recording: *mut c_void);
    fn sonde_write_log(recording: *mut c_void, put_char: PutChar);
    fn sonde_drain_to_serial(recording: *mut c_void, put_char: PutChar);
    fn sonde_self_check(put_char: PutChar) -> bool;
    fn sonde_sample(interrupted: &Registers);
    fn sonde_jitter(period: usize, seed: &mut u32) -> usize;
    fn sonde_record_kmalloc(pointer: *const u8, size: usize);
    fn sonde_record_kfree(pointer: *const u8, size: usize);
}

/// The core takes one of these calls at a time, which `&mut self` sees to.
pub struct Recording(*mut c_void);

impl Recording {
    /// Sets the core up, and starts recording into `memory`. The error is an errno.
    ///
    /// # Safety
    /// Call it once, before any hook.
    pub unsafe fn start(machine: &'static Machine, events: u64, mode: u32, memory: &'static mut [u64]) -> Result<Self, i32> {
        let options = Options { size: 0, flags: 0, event_mask: events, buffer_size: 0, mode, optional: [0; 31] };
        let mut recording = core::ptr::null_mut();
        sonde_init(machine);
        match sonde_open_in(&mut recording, &options, memory.as_mut_ptr(), memory.len() * 8) {
            0 => {
                sonde_start(recording);
                Ok(Recording(recording))
            }
            error => Err(-error),
        }
    }

    /// Tries the port while samples are being taken, and prints what is wrong with it.
    pub fn self_check(&mut self, put_char: PutChar) -> bool {
        unsafe { sonde_self_check(put_char) }
    }

    pub fn stop(&mut self) {
        unsafe { sonde_stop(self.0) }
    }

    pub fn write_log(&mut self, put_char: PutChar) {
        unsafe { sonde_write_log(self.0, put_char) }
    }

    pub fn drain_to_serial(&mut self, put_char: PutChar) {
        unsafe { sonde_drain_to_serial(self.0, put_char) }
    }
}

/// A hook for a timer's handler.
///
/// # Safety
/// Interrupts must be masked, and `saved` null or good.
pub unsafe fn sample(interrupted: &Registers) {
    sonde_sample(interrupted)
}

/// From half to one and a half times `period`, so that samples cannot lock step with the work.
pub fn jitter(period: usize, seed: &mut u32) -> usize {
    unsafe { sonde_jitter(period, seed) }
}

#[inline(always)]
fn wants(events: u64) -> bool {
    unsafe { sonde_active.load(Ordering::Relaxed) as u64 & events != 0 }
}

/// Hooks for an allocator. Their stack starts at their caller.
#[inline(always)]
pub fn kmalloc(pointer: *const u8, size: usize) {
    if wants(KMALLOC) {
        unsafe { sonde_record_kmalloc(pointer, size) }
    }
}

#[inline(always)]
pub fn kfree(pointer: *const u8, size: usize) {
    if wants(KFREE) {
        unsafe { sonde_record_kfree(pointer, size) }
    }
}
