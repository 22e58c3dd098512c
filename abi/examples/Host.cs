// A host in C#. ../README.md has the usage and walks through it.
//     mcs -r:System.Json Host.cs -out:Host.exe && mono Host.exe ...
using System;
using System.IO;
using System.Json;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

static class Epc {
    public const uint AbiMajor = 1, InputEnd = 1;
    public const ulong FlagEssential = 2;

    public enum Kind : uint { Idle, NeedInput, Ask, Output, Reject, Checkpoint, Log, End }

    [StructLayout(LayoutKind.Sequential)]
    public struct Event {
        public uint Size;
        public Kind Kind;
        public ulong Flags, Id, FirstRow, RowCount, SettledRow;
        public IntPtr Data;
        public ulong DataSize;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Input {
        public uint Size, Flags;
        public IntPtr Data;
        public ulong DataSize, Label;
        public IntPtr Key;
        public ulong KeySize;
    }

    // Once dlopen has loaded the plugin by its path, this name finds it.
    const string Name = "libendpoint_connector.so";
    [DllImport(Name)] public static extern uint epc_abi_version();
    [DllImport(Name)] public static extern int epc_create(out IntPtr handle);
    [DllImport(Name)] public static extern void epc_destroy(IntPtr handle);
    [DllImport(Name)] public static extern int epc_configure(IntPtr handle, byte[] json, long size);
    [DllImport(Name)] public static extern int epc_start(IntPtr handle, byte[] json, long size, out ulong run);
    [DllImport(Name)] public static extern int epc_next(IntPtr handle, uint timeoutMs, ref Event next);
    [DllImport(Name)] public static extern int epc_feed(IntPtr handle, ref Input input);
    [DllImport(Name)] public static extern int epc_answer(IntPtr handle, ulong id, uint failed, byte[] data, long size);
    [DllImport(Name)] public static extern int epc_cancel(IntPtr handle, ulong run);
    [DllImport(Name)] public static extern IntPtr epc_last_error(IntPtr handle, out ulong size);
    [DllImport("libdl.so.2")] public static extern IntPtr dlopen(string path, int flags);

    public static byte[] Copy(IntPtr data, ulong size) {
        var bytes = new byte[size];
        Marshal.Copy(data, bytes, 0, bytes.Length);
        return bytes;
    }
}

static class Host {
    static IntPtr handle;
    static volatile bool interrupted;

    static void Check(int status) {
        if (status != 0) {
            IntPtr error = Epc.epc_last_error(handle, out ulong size);
            throw new IOException(Encoding.UTF8.GetString(Epc.Copy(error, size)));
        }
    }

    // Feeds a chunk, and the rest of the line that it ends in.
    static void Feed(Stream rows) {
        var chunk = new MemoryStream();
        int next;
        while ((next = rows.ReadByte()) >= 0 && (next != '\n' || chunk.Length < 64 << 10)) {
            chunk.WriteByte((byte)next);
        }
        GCHandle pinned = GCHandle.Alloc(chunk.GetBuffer(), GCHandleType.Pinned);
        var input = new Epc.Input {
            Size = (uint)Marshal.SizeOf<Epc.Input>(), Flags = next < 0 ? Epc.InputEnd : 0,
            Data = pinned.AddrOfPinnedObject(), DataSize = (ulong)chunk.Length
        };
        int status = Epc.epc_feed(handle, ref input);
        pinned.Free();
        Check(status);
    }

    static void Answer(ulong id, JsonValue question) {
        bool isVariable = question["Kind"] == "secret" && ((string)question["Name"]).StartsWith("env:");
        string secret = isVariable ? Environment.GetEnvironmentVariable(((string)question["Name"]).Substring(4)) : null;
        byte[] reply = Encoding.UTF8.GetBytes(secret ?? "this host has only secrets named env:NAME, where NAME is set");
        Check(Epc.epc_answer(handle, id, secret == null ? 1u : 0u, reply, reply.Length));
    }

    // A crash at any moment leaves either the old checkpoint or the new one.
    static void Save(string path, byte[] checkpoint) {
        using (FileStream draft = File.Create(path + ".new")) {
            draft.Write(checkpoint, 0, checkpoint.Length);
            draft.Flush(flushToDisk: true);
        }
        if (File.Exists(path)) {
            File.Replace(path + ".new", path, null);
        } else {
            File.Move(path + ".new", path);
        }
    }

    static int Run(Stream rows, string checkpoint) {
        var options = new JsonObject { ["HasInput"] = rows != null, ["Resumable"] = checkpoint != null };
        if (File.Exists(checkpoint)) {
            options["Checkpoint"] = File.ReadAllText(checkpoint);
        }
        byte[] message = Encoding.UTF8.GetBytes(options.ToString());
        Check(Epc.epc_start(handle, message, message.Length, out ulong run));
        Console.CancelKeyPress += (sender, press) => press.Cancel = interrupted = true;

        Stream output = Console.OpenStandardOutput();
        var next = new Epc.Event { Size = (uint)Marshal.SizeOf<Epc.Event>() };
        while (true) {
            if (interrupted) {
                Check(Epc.epc_cancel(handle, run));
                interrupted = false;
            }
            Check(Epc.epc_next(handle, 100, ref next));
            byte[] data = Epc.Copy(next.Data, next.DataSize);
            switch (next.Kind) {
                case Epc.Kind.NeedInput:
                    Feed(rows);
                    break;
                case Epc.Kind.Ask:
                    Answer(next.Id, JsonValue.Parse(Encoding.UTF8.GetString(data)));
                    break;
                case Epc.Kind.Output:
                    output.Write(data, 0, data.Length);
                    break;
                case Epc.Kind.Reject:
                    Console.Error.WriteLine("rows {0}-{1}: {2}", next.FirstRow, next.FirstRow + next.RowCount - 1,
                                            Encoding.UTF8.GetString(data));
                    break;
                case Epc.Kind.Checkpoint:
                    if (checkpoint != null) {
                        Save(checkpoint, data);
                    }
                    break;
                case Epc.Kind.End:
                    string end = Encoding.UTF8.GetString(data);
                    Console.Error.WriteLine(end);
                    return ((string)JsonValue.Parse(end)["Status"]).StartsWith("Failed") ? 1 : 0;
                default:
                    interrupted |= (next.Flags & Epc.FlagEssential) != 0;
                    break;
            }
        }
    }

    // Mono binds a method's imports when it compiles the method, and that must come after dlopen.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int UsePlugin(string[] arguments) {
        if (Epc.epc_abi_version() >> 16 != Epc.AbiMajor) {
            throw new IOException(arguments[0] + " has another major ABI version");
        }
        Check(Epc.epc_create(out handle));
        try {
            byte[] configuration = File.ReadAllBytes(arguments[1]);
            Check(Epc.epc_configure(handle, configuration, configuration.Length));
            bool hasRows = arguments.Length > 2 && arguments[2] != "none";
            return Run(hasRows ? File.OpenRead(arguments[2]) : null, arguments.Length > 3 ? arguments[3] : null);
        } finally {
            Epc.epc_destroy(handle);
        }
    }

    static int Main(string[] arguments) {
        const int bindNow = 2;
        try {
            if (arguments.Length < 2 || arguments.Length > 4) {
                throw new IOException("usage: Host.exe PLUGIN CONFIGURE.json [ROWS.jsonl|none [CHECKPOINT]]");
            }
            if (Epc.dlopen(arguments[0], bindNow) == IntPtr.Zero) {
                throw new IOException("can't load " + arguments[0]);
            }
            return UsePlugin(arguments);
        } catch (IOException problem) {
            Console.Error.WriteLine(problem.Message);
            return 2;
        }
    }
}
